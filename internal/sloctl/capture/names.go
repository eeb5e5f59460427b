package capture

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

const instanceID = "service.instance.id"

var extensions = regexp.MustCompile(`(?:\.[a-zA-Z]+)+$`)

// resourcesOf returns each server's resource attributes. No two have the same service.instance.id.
func resourcesOf(servers [][]*Scrape) []pcommon.Map {
	if len(servers) == 0 {
		return nil
	}
	inHome := map[*home]int{}
	for _, list := range servers {
		inHome[list[0].home]++
	}
	models := newModelFinder(servers[0][0].sources)
	resources := make([]pcommon.Map, len(servers))
	paths := make([]string, len(servers))
	for i, list := range servers {
		if home := list[0].home; inHome[home] == 1 {
			resources[i] = home.resourceFor(list, models)
			paths[i] = home.path
		} else {
			resources[i] = pcommon.NewMap()
			paths[i] = filepath.Join(home.path, seriesName(list[0].File))
		}
	}
	names := shortestNames(paths)
	claims := map[string]int{}
	for i, resource := range resources {
		claims[names[i]]++
		if id := instanceOf(resource); id != names[i] {
			claims[id]++
		}
	}
	for i, resource := range resources {
		if id := instanceOf(resource); id == "" || claims[id] > 1 {
			resource.PutStr(instanceID, names[i])
		}
	}
	return resources
}

func instanceOf(resource pcommon.Map) string {
	if id, found := resource.Get(instanceID); found {
		return id.AsString()
	}
	return ""
}

// aroundTime cuts the time out of the name of a file that has one.
func aroundTime(file string) (before, after string) {
	name := filepath.Base(file)
	at := unixTime.FindStringSubmatchIndex(name)
	return name[:at[2]], name[max(at[3], at[5], at[7]):]
}

// seriesName is a file's name without its time and extensions.
func seriesName(file string) string {
	const separators = "-_. "
	before, after := aroundTime(file)
	name := strings.TrimRight(before, separators) + extensions.ReplaceAllString(after, "")
	return cmp.Or(strings.Trim(name, separators), strings.Trim(after, separators))
}

// shortestNames gives each path the fewest of its last parts that no other path ends with. Equal paths are numbered.
func shortestNames(paths []string) []string {
	endings := make([][]string, len(paths))
	uses := map[string]int{}
	for i, path := range paths {
		parts := strings.Split(filepath.ToSlash(path), "/")
		for start := range slices.Backward(parts) {
			ending := strings.Join(parts[start:], "/")
			endings[i] = append(endings[i], ending)
			uses[ending]++
		}
	}
	names := make([]string, len(paths))
	for i := range paths {
		names[i] = fmt.Sprintf("%s#%d", endings[i][0], i+1)
		for _, ending := range endings[i] {
			if ending != "" && uses[ending] == 1 {
				names[i] = ending
				break
			}
		}
	}
	return names
}
