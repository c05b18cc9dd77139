package engines

var sqliteEngine engine
