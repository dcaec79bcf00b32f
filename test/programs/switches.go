// Go: work on the thread's own stack, in C and in the runtime, and a call from C back to Go.

package main

/*
extern void called_back(void);
static volatile unsigned long sink;

// It uses the frame pointer's register for something else.
static __attribute__((noinline)) void spin(void) {
  for (int i = 0; i < 1000000; i++) sink += i;
#ifdef __x86_64__
  __asm__ volatile("" : : : "rbp");
#endif
}
static __attribute__((noinline)) void in_c_first(void) { spin(); sink++; }
static __attribute__((noinline)) void in_c_second(void) { spin(); sink--; }
static void calls_back(void) { called_back(); }
*/
import "C"

import (
	"runtime"
	"time"
)

var total uint64

//export called_back
func called_back() { inCallback() }

//go:noinline
func inCallback() {
	for i := uint64(0); i < 1000000; i++ {
		total += i * i
	}
}

//go:noinline
func first() { C.in_c_first() }

//go:noinline
func second() { C.in_c_second() }

//go:noinline
func third() { C.calls_back() }

//go:noinline
func readsClock() {
	for i := 0; i < 30000; i++ {
		time.Now()
	}
}

//go:noinline
func walksItsStack() {
	var callers [16]uintptr
	for i := 0; i < 5000; i++ {
		runtime.Callers(0, callers[:])
	}
}

func main() {
	for round := 0; round < 40; round++ {
		first()
		second()
		third()
		readsClock()
		walksItsStack()
	}
}
