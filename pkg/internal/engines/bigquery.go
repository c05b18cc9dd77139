package engines

var bigQueryEngine engine
