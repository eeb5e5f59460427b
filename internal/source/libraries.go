package source

// libraries make the spans of clients.
var libraries = []*Source{
	stormlog, // Its spans follow the GenAI convention too, and say more.
	genAI,
}
