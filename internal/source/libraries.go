package source

// libraries make the spans of clients. Many follow the GenAI convention and say more, so that comes last.
var libraries = []*Source{stormlog, vercel, openLIT, traceloop, openInference, langfuse, genAI}
