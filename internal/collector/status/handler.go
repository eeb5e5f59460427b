package status

import (
	"bytes"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"

	"github.com/otelcol-slo/otelcol-slo/internal/selector"
)

const (
	// mostBytesInFlight bounds the memory that slow readers hold, until the server's write_timeout frees it.
	mostBytesInFlight = 32 << 20
	// bytesPerReader is about what a connection and its decompressor hold, beside the answer.
	bytesPerReader = 96 << 10
)

type handler struct {
	answers       answers
	bytesInFlight atomic.Int64
}

// Handler answers GET / with the page, and GET at Path with the Report.
func (s *Source) Handler() http.Handler {
	h := &handler{answers: answers{source: s}}
	return h.routes()
}

func (h *handler) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", h.servePage)
	mux.HandleFunc("GET "+Path, h.serveJSON)
	return mux
}

func (h *handler) servePage(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	keep := query["keep"]
	wanted := selection{filter: strings.TrimSpace(selector.Clean(query.Get("q"))), keep: keep[:min(len(keep), groupsPerPage)]}
	h.send(w, "text/html; charset=utf-8", false, r.URL.RequestURI(), func(to io.Writer, report *Report) error {
		return h.answers.source.writePage(to, report, wanted)
	})
}

func (h *handler) serveJSON(w http.ResponseWriter, r *http.Request) {
	groups := math.MaxInt
	if query := r.URL.Query(); query.Has(GroupsParameter) {
		var err error
		if groups, err = strconv.Atoi(query.Get(GroupsParameter)); err != nil || groups < 0 {
			http.Error(w, GroupsParameter+": give how many of each policy's worst groups to list, such as 10, or leave it out for all", http.StatusBadRequest)
			return
		}
	}
	h.send(w, "application/json", takesGzip(r), strconv.Itoa(groups), func(to io.Writer, report *Report) error {
		return h.answers.source.writeJSON(to, report, groups)
	})
}

func takesGzip(r *http.Request) bool {
	return slices.Contains(strings.Split(strings.ReplaceAll(r.Header.Get("Accept-Encoding"), " ", ""), ","), "gzip")
}

// send writes the answer that has the key. The page is never sent compressed: it repeats the filter, so its size could give names away.
func (h *handler) send(w http.ResponseWriter, contentType string, asGzip bool, key string, write writeAnswer) {
	compressed, err := h.answers.get(key, write)
	if err != nil {
		http.Error(w, "the status could not be written: "+err.Error(), http.StatusInternalServerError)
		return
	}
	held := int64(len(compressed) + bytesPerReader)
	defer h.bytesInFlight.Add(-held)
	if total := h.bytesInFlight.Add(held); total > mostBytesInFlight && total > held {
		w.Header().Set("Retry-After", "5")
		http.Error(w, "too many answers are still being read; try again in a few seconds", http.StatusServiceUnavailable)
		return
	}
	for name, value := range map[string]string{
		"Content-Type": contentType, "Content-Security-Policy": pageAssets().securityPolicy,
		"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer",
	} {
		w.Header().Set(name, value)
	}
	// The errors that are left are those of a reader that has gone.
	if asGzip {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(compressed)
	} else if plain, err := gzip.NewReader(bytes.NewReader(compressed)); err == nil {
		_, _ = plain.WriteTo(w)
	}
}
