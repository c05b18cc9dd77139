// Package socket owns the cheapest way to read and write the connections that every call uses.
//
// Go treats each system call as one that may block: it wakes the runtime's monitor thread, which then polls, and hands the
// caller's goroutines to another thread if the kernel lets the peer run first. That took a tenth of a key lookup. A socket of
// package net never blocks, so here the runtime is not told. Waiting, deadlines and Close still go through its poller.
package socket
