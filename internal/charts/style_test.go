package charts

import (
	"math"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// luminance is WCAG 2's relative luminance of a colour such as "1b2230".
func luminance(t *testing.T, colour string) (sum float64) {
	for i, weight := range []float64{0.2126, 0.7152, 0.0722} {
		channel, err := strconv.ParseUint(colour[2*i:2*i+2], 16, 8)
		require.NoError(t, err)
		if v := float64(channel) / 255; v <= 0.04045 {
			sum += weight * v / 12.92
		} else {
			sum += weight * math.Pow((v+0.055)/1.055, 2.4)
		}
	}
	return sum
}

func TestTextHasTheContrastOfWCAGAAInLightAndDark(t *testing.T) {
	of := func(name string, scheme int) float64 {
		colours := regexp.MustCompile(`--`+name+`: #(\w{6})`).FindAllStringSubmatch(style, -1)
		require.Greater(t, len(colours), scheme, name)
		return luminance(t, colours[scheme][1]) + 0.05
	}
	for scheme, schemeName := range []string{"light", "dark"} {
		for _, text := range []string{"ink", "soft", "good", "warn", "bad", "neutral"} {
			for _, background := range []string{"page", "card"} {
				a, b := of(text, scheme), of(background, scheme)
				assert.GreaterOrEqual(t, max(a, b)/min(a, b), 4.5, "%s on %s, %s", text, background, schemeName)
			}
		}
	}
}
