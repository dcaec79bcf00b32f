// Go: a leaf without a frame, under a goroutine.

package main

import "time"

var sink uint64

//go:noinline
func leaf() {
	for i := uint64(0); i < 1000000; i++ {
		sink += i * i
	}
}

//go:noinline
func middle(done chan bool) {
	for start := time.Now(); time.Since(start) < 500*time.Millisecond; {
		leaf()
	}
	done <- true
}

func main() {
	done := make(chan bool)
	go middle(done)
	<-done
}
