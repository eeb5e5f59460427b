package fakeprom

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/prometheus/common/model"
)

const (
	monthInterval = 15 * time.Second
	// meanRate is each replica's requests a second, which rise and fall by half in each day.
	meanRate = 2.0
	// usuallySlow is the share of requests that miss when all is well.
	usuallySlow = 0.002
	// The TTFTs of the two kinds of request, in seconds, and the time that each then takes to finish.
	fastTTFT, slowTTFT, decodeTime = 0.09, 4.0, 2.2
	surgeFactor                    = 4
)

// Spell is a time since the start of a Month.
type Spell struct{ From, To time.Duration }

// until returns the part of the spell that lies before a time.
func (s Spell) until(at time.Duration) Spell { return Spell{min(s.From, at), min(s.To, at)} }

func (s Spell) holds(at time.Duration) bool { return s.From < at && at <= s.To }

// Month is weeks of a fleet of vLLMs that are scraped every 15 s. Each sample is a formula of its time, so nothing is stored.
type Month struct {
	Start    time.Time
	Length   time.Duration
	Replicas int
	// In the Surge, traffic is four times the usual and all that is extra is slow. In the Crash, no replica answers, and then all restart.
	// In SlowReplica, all the first replica's requests are slow.
	Surge, Crash, SlowReplica Spell
}

// NewMonth has the three incidents, none of which begins or ends on a whole minute.
func NewMonth(start time.Time, length time.Duration, replicas int) Month {
	spell := func(share float64, lasts time.Duration) Spell {
		from := time.Duration(share*float64(length)).Truncate(10*time.Minute) + 100*time.Second
		return Spell{from, from + lasts}
	}
	return Month{start, length, replicas, spell(0.2, 45*time.Minute), spell(0.5, 6*time.Minute), spell(0.8, 93*time.Minute)}
}

// usual returns the requests that one replica is sent in a spell, but for a surge.
func usual(s Spell) float64 {
	const perSecond = 2 * math.Pi / (24 * 60 * 60)
	sent := func(at time.Duration) float64 {
		return meanRate * (at.Seconds() - math.Cos(perSecond*at.Seconds())/perSecond/2)
	}
	if s.From == s.To {
		return 0
	}
	return sent(s.To) - sent(s.From)
}

// served returns a replica's requests up to a time, in all its lives.
func (m Month) served(replica int, at time.Duration) (fast, slow float64) {
	calm := usual(Spell{0, at}) - usual(m.Crash.until(at))
	slow = (surgeFactor - 1) * usual(m.Surge.until(at))
	if replica == 0 {
		slowed := usual(m.SlowReplica.until(at))
		calm -= slowed
		slow += slowed
	}
	return math.Floor(calm * (1 - usuallySlow)), math.Floor(slow + calm*usuallySlow)
}

// Attainment is the share of all requests that were sent and had their first token within half a second.
func (m Month) Attainment() float64 {
	var met, sent float64
	for replica := range m.Replicas {
		fast, slow := m.served(replica, m.Length)
		met += fast
		sent += fast + slow + usual(m.Crash)
	}
	return met / sent
}

// Serve returns a server with the series that a vLLM has of those that are read.
func (m Month) Serve() *Server {
	server := &Server{}
	for number := range m.Replicas {
		r := monthReplica{Month: m, server: server, number: number}
		r.addAll()
	}
	return server
}

type monthReplica struct {
	Month
	server *Server
	number int
}

// add gives a series stale markers in the crash, unless it is up.
func (r monthReplica) add(name string, own model.Metric, value func(at time.Duration) float64) {
	offset := time.Duration(r.number) * monthInterval / time.Duration(r.Replicas)
	since := func(i int) time.Duration { return offset + time.Duration(i)*monthInterval }
	labels := model.LabelSet(own).Merge(model.LabelSet{
		model.MetricNameLabel: model.LabelValue(name), "job": "vllm", "namespace": "llm",
		"pod": model.LabelValue(fmt.Sprint("chat-", r.number)), "instance": model.LabelValue(fmt.Sprintf("10.0.0.%d:8000", r.number)),
	})
	start := model.TimeFromUnixNano(r.Start.UnixNano())
	r.server.Series = append(r.server.Series, Series{
		Labels: model.Metric(labels), Len: int(r.Length / monthInterval),
		Time: func(i int) model.Time { return start.Add(since(i)) },
		Value: func(i int) float64 {
			if name != "up" && r.Crash.holds(since(i)) {
				return math.NaN()
			}
			return value(since(i))
		},
	})
}

// addCount adds one that gains so much from each fast request and each slow one.
func (r monthReplica) addCount(name string, own model.Metric, perFast, perSlow float64) {
	fastBefore, slowBefore := r.served(r.number, r.Crash.To)
	r.add(name, own, func(at time.Duration) float64 {
		fast, slow := r.served(r.number, at)
		if at > r.Crash.To {
			fast -= fastBefore
			slow -= slowBefore
		}
		return fast*perFast + slow*perSlow
	})
}

func (r monthReplica) addCreated(family string, own model.Metric) {
	r.add(family+"_created", own, func(at time.Duration) float64 {
		born := r.Start.Add(-time.Hour)
		if at > r.Crash.To {
			born = r.Start.Add(r.Crash.To)
		}
		return float64(born.Unix()) - float64(r.number)/100
	})
}

func (r monthReplica) addCounter(family string, own model.Metric, perRequest float64) {
	r.addCount(family+"_total", own, perRequest, perRequest)
	r.addCreated(family, own)
}

func (r monthReplica) addHistogram(family string, own model.Metric, fast, slow float64) {
	within := func(value, bound float64) float64 {
		if value <= bound {
			return 1
		}
		return 0
	}
	for _, bound := range []float64{0.001, 0.005, 0.01, 0.02, 0.04, 0.06, 0.08, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 20, 40, 80, math.Inf(1)} {
		labels := own.Clone()
		labels[model.BucketLabel] = model.LabelValue(strconv.FormatFloat(bound, 'f', -1, 64))
		r.addCount(family+"_bucket", labels, within(fast, bound), within(slow, bound))
	}
	r.addCount(family+"_count", own, 1, 1)
	r.addCount(family+"_sum", own, fast, slow)
	r.addCreated(family, own)
}

func (r monthReplica) addAll() {
	engine := model.Metric{"model_name": "chat", "engine": "0"}
	r.addHistogram("vllm:time_to_first_token_seconds", engine, fastTTFT, slowTTFT)
	r.addHistogram("vllm:e2e_request_latency_seconds", engine, fastTTFT+decodeTime, slowTTFT+decodeTime)
	r.addHistogram("vllm:request_queue_time_seconds", engine, 0.001, slowTTFT-fastTTFT)
	r.addHistogram("vllm:request_time_per_output_token_seconds", engine, 0.022, 0.022)
	r.addHistogram("vllm:inter_token_latency_seconds", engine, 0.022, 0.022)
	r.addHistogram("vllm:request_params_n", engine, 1, 1)
	r.addHistogram("http_request_duration_highr_seconds", model.Metric{}, fastTTFT+decodeTime, slowTTFT+decodeTime)
	r.addCounter("http_requests", model.Metric{"handler": "/v1/chat/completions", "method": "POST", "status": "2xx"}, 1)
	r.addCounter("vllm:request_success", model.Metric{"model_name": "chat", "engine": "0", "finished_reason": "stop"}, 1)
	r.addCounter("vllm:prompt_tokens", engine, 400)
	r.addCounter("vllm:generation_tokens", engine, 100)
	r.addCounter("vllm:num_preemptions", engine, 0)
	level := func(name string, own model.Metric, usual, during float64, spell Spell) {
		r.add(name, own, func(at time.Duration) float64 {
			if spell.holds(at) {
				return during
			}
			return usual
		})
	}
	level("vllm:num_requests_running", engine, 5, 20, r.Surge)
	level("vllm:num_requests_waiting", engine, 0, 25, r.Surge)
	level("vllm:kv_cache_usage_perc", engine, 0.125, 0.5, r.Surge)
	level("up", model.Metric{}, 1, 0, r.Crash)
}
