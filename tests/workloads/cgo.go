// Calls a C loop, which runs on another stack than its Go callers.
package main

/*
__attribute__((noinline)) static void c_loop(long rounds) {
    for (volatile long i = 0; i < rounds; i++) {}
}
*/
import "C"
import "time"

//go:noinline
func caller() { C.c_loop(50000000) }

func main() {
	for start := time.Now(); time.Since(start) < time.Second; {
		caller()
	}
}
