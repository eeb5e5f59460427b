package collectorconfig

import (
	"context"
	"errors"
	"maps"
	"os"

	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/confmap/provider/envprovider"
	"go.opentelemetry.io/collector/confmap/provider/fileprovider"
	"go.opentelemetry.io/collector/confmap/provider/yamlprovider"
)

// resolve merges the files, and expands only what bears on slo, so that no other component's secret is needed.
func resolve(ctx context.Context, paths []string) (*confmap.Conf, error) {
	merged := confmap.New()
	files := fileprovider.NewFactory().Create(confmap.ProviderSettings{})
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return nil, errors.Unwrap(err)
		}
		retrieved, err := files.Retrieve(ctx, "file:"+path, nil)
		if err != nil {
			return nil, err
		}
		conf, err := retrieved.AsConf()
		if err == nil {
			err = merged.Merge(conf)
		}
		if err != nil {
			return nil, err
		}
	}
	own := confmap.NewProviderFactory(func(confmap.ProviderSettings) confmap.Provider { return document(sloSections(merged)) })
	resolver, err := confmap.NewResolver(confmap.ResolverSettings{
		URIs: []string{documentScheme + ":"}, DefaultScheme: "env",
		ProviderFactories: []confmap.ProviderFactory{own, fileprovider.NewFactory(), envprovider.NewFactory(), yamlprovider.NewFactory()},
	})
	if err != nil {
		return nil, err
	}
	return resolver.Resolve(ctx)
}

// sloSections keeps the slo components and the pipelines. A section that is one ${...} is kept whole.
func sloSections(conf *confmap.Conf) map[string]any {
	all, kept := conf.ToStringMap(), map[string]any{}
	keep := func(section string, wanted func(key string) bool) {
		if entries, isMap := all[section].(map[string]any); isMap {
			maps.DeleteFunc(entries, func(key string, _ any) bool { return !wanted(key) })
		}
		kept[section] = all[section]
	}
	for _, kind := range kinds {
		keep(kind.section, isSLO)
	}
	keep("service", func(key string) bool { return key == "pipelines" })
	return kept
}

const documentScheme = "merged"

// document gives the resolver a configuration that has been read already.
type document map[string]any

func (d document) Retrieve(context.Context, string, confmap.WatcherFunc) (*confmap.Retrieved, error) {
	return confmap.NewRetrieved(map[string]any(d))
}

func (document) Scheme() string { return documentScheme }

func (document) Shutdown(context.Context) error { return nil }
