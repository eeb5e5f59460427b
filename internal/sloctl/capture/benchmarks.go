package capture

import (
	"errors"
	"fmt"
	"iter"

	"github.com/otelcol-slo/otelcol-slo/internal/source"
)

// benchResult is a run that comes whole, with all its requests.
type benchResult interface {
	Check() error
	Run() source.BenchRun
	Requests() iter.Seq[*source.Request]
}

// benchReaderOf is readerOf for the benchmark tools. It gives nil for any other object.
func (f *file) benchReaderOf(doc *document) (read func(*document) error, items int) {
	inLists := doc.listed - doc.inRows + doc.longestRow // Each request's gaps are summed as they are read.
	switch {
	case doc.has("total_output_tokens_retokenized"):
		return func(doc *document) error { return f.readResult(doc, new(source.SGLangBenchResult)) }, inLists
	case doc.has("ttfts") || (doc.has("completed") && doc.has("duration")):
		return func(doc *document) error { return f.readResult(doc, new(source.BenchResult)) }, inLists
	case doc.has("benchmarks") && doc.mentions("generative_benchmark"):
		return f.readGuideLLM, doc.listed
	case doc.has("metadata") && doc.mentions("benchmark_phase") && !doc.has("responses"): // A raw export repeats the records.
		return f.readAIPerf, doc.listed
	case doc.has("ttft_s") && doc.has("end_to_end_latency_s") && doc.has("error_code"):
		return f.readLLMPerf, doc.listed + doc.fields
	case doc.has("aiperf_version") || (doc.has("input_config") && doc.has("was_cancelled")):
		return func(doc *document) error { return f.skipSummary(doc, source.ErrAIPerfSummary) }, 0
	case doc.has("results_num_requests_started"):
		return func(doc *document) error { return f.skipSummary(doc, source.ErrLLMPerfSummary) }, 0
	default:
		return nil, 0
	}
}

func (f *file) readResult(doc *document, result benchResult) error {
	if err := decodeJSON(doc.text, result); err != nil {
		return err
	}
	return f.deliverResult(doc, f.placeOf(doc), result)
}

// placeOf names a result by its line, and also by its number if an earlier one is on that line.
func (f *file) placeOf(doc *document) string {
	if f.resultLine == doc.line {
		return fmt.Sprintf("%s:%d#%d", f.name, doc.line, f.objects)
	}
	f.resultLine = doc.line
	return fmt.Sprintf("%s:%d", f.name, doc.line)
}

func (f *file) readGuideLLM(doc *document) error {
	var report source.GuideLLMReport
	if err := decodeJSON(doc.text, &report); err != nil {
		return err
	}
	if len(report.Benchmarks) == 0 {
		return errUnknownFormat
	}
	place := f.placeOf(doc)
	for i, benchmark := range report.Benchmarks {
		if benchmark == nil {
			return errors.New("not valid: a benchmark is null")
		}
		// The numbers are padded, so that the runs sort in order.
		run := fmt.Sprintf("%s/%0*d", place, len(fmt.Sprint(len(report.Benchmarks))), i+1)
		if err := f.deliverResult(doc, run, benchmark); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) deliverResult(doc *document, place string, result benchResult) error {
	err := result.Check()
	if summary, is := errors.AsType[*source.SummaryError](err); is {
		return f.skipSummary(doc, summary)
	} else if err != nil {
		return err
	}
	f.hasContent = true
	add := f.Bench(place, result.Run())
	for request := range result.Requests() {
		add(request)
	}
	return nil
}

// skipSummary refuses a summary that was named, and notes one that was found in a folder.
func (f *file) skipSummary(doc *document, summary *source.SummaryError) error {
	if !f.inFolder {
		return summary
	}
	note := f.warn
	if summary.Total > 0 { // No other file has these requests.
		note = f.leaveOut
	}
	note("%s:%d: skipped, as %v", f.name, doc.line, summary)
	f.summary = summary
	return nil
}

func (f *file) readAIPerf(doc *document) error {
	var record source.AIPerfRecord
	if err := decodeJSON(doc.text, &record); err != nil {
		return err
	}
	request, err := record.Request()
	if err != nil {
		return err
	}
	add := f.recordedRun(source.BenchRun{TimedByRequests: true})
	switch phase := record.Metadata.Phase; {
	case phase == source.AIPerfMeasured:
		add(request)
	case phase != source.AIPerfWarmUp && !f.sawOtherPhase:
		f.sawOtherPhase = true
		f.leaveOut("%s:%d: requests of an unknown benchmark_phase, such as %.40q, were left out", f.name, doc.line, phase)
	}
	return nil
}

func (f *file) readLLMPerf(doc *document) error {
	var record source.LLMPerfRecord
	if err := decodeJSON(doc.text, &record); err != nil {
		return err
	}
	request, err := record.Request(f.objects - 1)
	if err == nil {
		f.recordedRun(source.BenchRun{})(request)
	}
	return err
}

// recordedRun begins, once, the run of a file that has an object for each request.
func (f *file) recordedRun(run source.BenchRun) (add func(*source.Request)) {
	if f.addRequest == nil {
		f.addRequest, f.hasContent = f.Bench(f.name, run), true
	}
	return f.addRequest
}
