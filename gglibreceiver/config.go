package gglibreceiver

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"go.opentelemetry.io/collector/config/confighttp"
	"go.opentelemetry.io/collector/config/configopaque"
	"go.opentelemetry.io/collector/scraper/scraperhelper"

	"github.com/otelcol-slo/otelcol-slo/gglibreceiver/internal/metadata"
)

const statusPath = "/v1/proxy/status"

// Config is the receiver's configuration.
type Config struct {
	Controller scraperhelper.ControllerConfig `mapstructure:",squash"`
	Client     confighttp.ClientConfig        `mapstructure:",squash"`
	Builder    metadata.MetricsBuilderConfig  `mapstructure:",squash"`
	// BearerToken is gglib's API key.
	BearerToken configopaque.String `mapstructure:"bearer_token"`
}

// Validate checks the endpoint and the durations.
func (c *Config) Validate() error {
	// A number with no unit is read as nanoseconds.
	for _, d := range []time.Duration{c.Controller.CollectionInterval, c.Controller.Timeout, c.Client.Timeout} {
		if 0 < d && d < time.Millisecond {
			return fmt.Errorf("collection_interval and timeout: %v is too short: write a unit, such as 5s", d)
		}
	}
	_, err := c.statusURL()
	return err
}

func (c *Config) statusURL() (*url.URL, error) {
	endpoint, err := url.Parse(c.Client.Endpoint)
	if err != nil || endpoint.Host == "" || (endpoint.Scheme != "http" && endpoint.Scheme != "https") {
		return nil, errors.New("endpoint: give the proxy's URL, such as http://127.0.0.1:8080")
	}
	endpoint.Path = strings.TrimSuffix(strings.TrimSuffix(endpoint.Path, "/"), statusPath) + statusPath
	return endpoint, nil
}
