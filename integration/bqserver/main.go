// Command bqserver stands in for BigQuery in tests. It answers, on loopback, the
// REST calls that the gateway makes, and runs their SQL on googlesqlite, which
// has Google's own analyzer. Tests drive it through /control; package testenv
// has the client for that.
//
// It is a module of its own because its engine takes minutes to compile.
package main

import (
	"flag"
	"fmt"
	"log"
	"net/http"
)

func main() {
	port := flag.Int("port", 9050, "the loopback port to serve on")
	database := flag.String("database", "bqserver.db", "the `FILE` to make for the tables")
	flag.Parse()
	e, err := openEngine(*database)
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(http.ListenAndServe(fmt.Sprint("127.0.0.1:", *port), newServer(e).routes()))
}
