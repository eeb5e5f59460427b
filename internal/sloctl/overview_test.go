package sloctl

import (
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/otelcol-slo/otelcol-slo/internal/testkit/fakeprom"
)

var (
	tableRow = regexp.MustCompile(`(?s)<tr.*?</tr>`)
	markup   = regexp.MustCompile(`(?s)<style>.*?</style>|<[^>]*>`)
)

// overviewOf returns the words of the manager's part of the page, and its tables' rows as cells.
func overviewOf(t *testing.T, stdin, line string) (got result, words string, rows [][]string) {
	file := filepath.Join(t.TempDir(), "report.html")
	got = sloctl(t, stdin, line+" --html "+file)
	require.Zero(t, got.code, got.stderr)
	page, err := os.ReadFile(file)
	require.NoError(t, err)
	overview, _, _ := strings.Cut(string(page), `<h2 class="details">`)
	text := func(part string) string {
		return strings.Join(strings.Fields(html.UnescapeString(markup.ReplaceAllString(part, " "))), " ")
	}
	for _, row := range tableRow.FindAllString(overview, -1) {
		var cells []string
		for cell := range strings.SplitSeq(row, "</td>") {
			cells = append(cells, text(cell))
		}
		if len(cells) > 1 {
			rows = append(rows, cells[:len(cells)-1])
		}
	}
	return got, text(overview), rows
}

func lastNumber(t *testing.T, cell string) float64 {
	words := strings.Fields(strings.NewReplacer(",", "", "%", "").Replace(cell))
	number, err := strconv.ParseFloat(words[len(words)-1], 64)
	require.NoError(t, err, cell)
	return number
}

func threeLocalDays(from time.Time) string {
	return " --from " + from.Format(time.DateOnly) + " --to " + from.AddDate(0, 0, 3).Format(time.DateOnly) + " "
}

var newYear = time.Date(2020, 1, 1, 0, 0, 0, 0, time.Local)

func TestTheDaysAddUpToThePeriod(t *testing.T) {
	month := fakeprom.NewMonth(newYear, 3*24*time.Hour, 2)
	got, words, rows := overviewOf(t, "", "eval --json --slo server.ttft:500 --target 0.9"+threeLocalDays(newYear)+month.Serve().Start(t))
	assert.Regexp(t, `The target was met: .* Period 1 Jan 2020 00:00 to 4 Jan 2020 00:00 \S+ \(3 days\)`, words)
	assert.Regexp(t, `More traffic .* requests missed, which is \d+% of the error budget.* Try first: Add replicas`, words)
	require.Len(t, rows, 4)
	var spent, requests float64
	for _, day := range rows[1:] {
		spent += lastNumber(t, day[2])
		requests += lastNumber(t, day[3])
	}
	figures := got.objects(t)[0]
	assert.InDelta(t, 1-(1-month.Attainment())/0.1, figures["details/budget/left_lower"], 0.01)
	assert.InDelta(t, 100*(1-figures["details/budget/left_lower"].(float64)), spent, 1.5, "each day is rounded")
	assert.InDelta(t, lastNumber(t, rows[0][5]), requests, 0)
	assert.InEpsilon(t, figures["details/engine/offered"], requests, 0.002, "the outage turned some away")
	assert.Equal(t, "Thu 2 Jan", rows[2][0])
	assert.Contains(t, rows[2][1], "down 6 min")
}

func TestAServerIsToldByModelAndADayWithoutDataHasNoShare(t *testing.T) {
	server := fakeprom.Month{Start: newYear.AddDate(0, 0, -1), Length: 96 * time.Hour, Replicas: 1}.Serve()
	late := fakeprom.NewMonth(newYear.Add(36*time.Hour), 36*time.Hour, 1)
	for _, series := range late.Serve().Series {
		series.Labels["pod"], series.Labels["instance"] = "code-0", "10.0.1.0:8000"
		if series.Labels["model_name"] != "" {
			series.Labels["model_name"] = "code"
		}
		server.Series = append(server.Series, series)
	}
	line := "eval --slo server.ttft:500 --target 0.99" + threeLocalDays(newYear) + server.Start(t)
	_, words, rows := overviewOf(t, "", line)
	assert.Contains(t, words, "1 of 2 models missed the target. The worst is code:")
	require.Len(t, rows, 5)
	assert.Equal(t, []string{"code", "missed"}, rows[0][:2])
	assert.Equal(t, []string{"chat", "met", "99.8%"}, rows[1][:3])
	assert.Equal(t, []string{"Wed 1 Jan", "no requests seen", "99.8%"}, rows[2])
	assert.Contains(t, rows[3][1], "data for 12 h")

	assert.Len(t, sloctl(t, "", line+" --json --by namespace").objects(t), 1)
}

func TestAHoleInTheHistoryIsNoGoodDay(t *testing.T) {
	server := fakeprom.Month{Start: newYear.AddDate(0, 0, -1), Length: 96 * time.Hour, Replicas: 1}.Serve()
	const perHour = 240
	for i, whole := range server.Series { // From 23:00 on the first day until 01:00 on the third.
		skip := func(sample int) int { return sample + 26*perHour*min(1, sample/(47*perHour)) }
		server.Series[i].Len -= 26 * perHour
		server.Series[i].Time = func(sample int) model.Time { return whole.Time(skip(sample)) }
		server.Series[i].Value = func(sample int) float64 { return whole.Value(skip(sample)) }
	}
	_, words, rows := overviewOf(t, "", "eval --slo server.ttft:500 --target 0.99"+threeLocalDays(newYear)+server.Start(t))
	assert.Regexp(t, `It is undecided .* but the data may hide misses.* holds nothing of the engines`, words)
	require.Len(t, rows, 4)
	assert.Contains(t, rows[1][1], "no data for 60 min")
	assert.Equal(t, []string{"Thu 2 Jan", "no requests seen no data for 24 h", "-", "0"}, rows[2])
	assert.Contains(t, rows[3][1], "no data for 60 min")
}

func TestADayWithAShortHoleIsMarked(t *testing.T) {
	server := fakeprom.Month{Start: newYear.AddDate(0, 0, -1), Length: 96 * time.Hour, Replicas: 1}.Serve()
	const perMinute = 4
	for i, whole := range server.Series { // For 20 minutes from noon on the second day.
		skip := func(sample int) int { return sample + 20*perMinute*min(1, sample/(60*60*perMinute)) }
		server.Series[i].Len -= 20 * perMinute
		server.Series[i].Time = func(sample int) model.Time { return whole.Time(skip(sample)) }
		server.Series[i].Value = func(sample int) float64 { return whole.Value(skip(sample)) }
	}
	_, _, rows := overviewOf(t, "", "eval --slo server.ttft:500 --target 0.99"+threeLocalDays(newYear)+server.Start(t))
	days := rows[len(rows)-3:]
	assert.NotContains(t, days[0][1]+days[2][1], "data")
	assert.Contains(t, days[1][1], "no data for 20 min")
}

func TestAGapInScrapeFilesIsAHoleUnlessItIsAnOutage(t *testing.T) {
	for restarted, want := range map[bool]string{false: "no data for 10 min", true: "down 10 min"} {
		folder := t.TempDir()
		for minute := -5; minute <= 20; minute++ {
			count := 100 * (minute + 6)
			if minute >= 15 && restarted {
				count = 100 * (minute - 15)
			}
			page := strings.ReplaceAll(`vllm:num_requests_running{model_name="m"} 0
vllm:request_success_total{model_name="m",finished_reason="stop"} N
vllm:time_to_first_token_seconds_bucket{model_name="m",le="0.5"} N
vllm:time_to_first_token_seconds_bucket{model_name="m",le="+Inf"} N
vllm:time_to_first_token_seconds_count{model_name="m"} N
`, "N", strconv.Itoa(count))
			name := strconv.FormatInt(newYear.Add(time.Duration(minute)*time.Minute).Unix(), 10) + ".prom"
			if minute <= 5 || minute >= 15 {
				require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(page), 0o600))
			}
		}
		_, _, rows := overviewOf(t, "", "eval --slo server.ttft:500 --target 0.99 "+folder)
		days := rows[len(rows)-2:]
		assert.Equal(t, "100.0%", days[0][1])
		assert.Regexp(t, want+"$", days[1][1])
	}
}

func TestADayWithoutTrafficHasNoShare(t *testing.T) {
	noon := newYear.Add(12 * time.Hour)
	span := func(days int) string {
		return spanAt(noon.AddDate(0, 0, days).Sub(time.Unix(1_790_000_000, 0)).Seconds(), 0.1, "")
	}
	_, words, rows := overviewOf(t, span(0)+span(2), "eval --slo server.ttft:500 --target 0.99 -")
	assert.Contains(t, words, "No incident was found.")
	require.Len(t, rows, 4)
	assert.Equal(t, []string{"Thu 2 Jan", "no requests seen", "-", "0"}, rows[2])
	assert.Equal(t, []string{"100.0%", "0%", "1"}, rows[3][1:])
}

func TestNoInputIsNoSuccess(t *testing.T) {
	got, words, _ := overviewOf(t, "", "eval --json --slo server.ttft:500 --target 0.99 -")
	assert.Contains(t, words, "It is undecided whether the target was met: there is no data to judge by.")
	expect(t, got.objects(t)[0], fields{"details/budget/left_lower": nil, "details/budget/left_upper": nil})
}

func TestTheBudgetGoesByOfferedAttainment(t *testing.T) {
	got := sloctl(t, "", "eval --json --slo server.e2e:8000 --target 0.9 @captures/timeouts").objects(t)[0]
	const left = 1 - 327/(0.1*702) // Every request with a span met the limit.
	expect(t, got, fields{"details/budget/left_lower": left, "details/budget/left_upper": left})
	assert.Regexp(t, `Period: .* to .*\n(?s:.*)Budget left +none +the misses were 4.7 times what`, sloctl(t, "", "eval --slo server.e2e:8000 --target 0.9 @captures/timeouts").stdout)
}
