// Command bench measures the built baton program against a baseline in the same
// run, and prints a Markdown table of the ratios. Durability is on throughout.
//
//	go run ./cmd/internal/bench [-only hook,send] [-messages 1000000]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
)

// measure is one experiment, which reports one or more rows.
type measure struct {
	name string
	run  func(*lab)
}

var measures = []measure{
	{"hook", measureHook},
	{"contested", measureContested},
	{"large", measureLargeRepository},
	{"denial", measureDenial},
	{"send", measureSend},
	{"throughput", measureThroughput},
	{"claims", measureClaims},
	{"start", measureFirstCommand},
	{"history", measureHistory},
	{"handover", measureHandover},
	{"sessions", measureEndedSessions},
	{"memory", measureMemory},
	{"idle", measureIdle},
}

func main() {
	log.SetFlags(0)
	only := flag.String("only", "", "run only these measures, separated by commas")
	messages := flag.Int("messages", 1_000_000, "messages in the long history")
	program := flag.String("baton", "", "measure this program, in place of building one")
	store := flag.String("bare-server", "", "be the baseline's NATS server, with its store in this folder")
	flag.Parse()
	if *store != "" {
		serveBare(*store)
		return
	}
	chosen := slices.DeleteFunc(slices.Clone(measures), func(m measure) bool {
		return *only != "" && !slices.Contains(strings.Split(*only, ","), m.name)
	})
	if len(chosen) == 0 {
		log.Fatalf("there is no measure %q; see the list in main.go", *only)
	}
	scratch := must(os.MkdirTemp("", "baton-bench"))
	defer os.RemoveAll(scratch)
	l := newLab(scratch, *program, *messages)
	fmt.Printf("%s, %s/%s, %d cores\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	fmt.Println("| Measure | Baton | Baseline | Ratio | Target | Met |\n|---|---|---|---|---|---|")
	for _, m := range chosen {
		l.conduct(m)
	}
}

// must ends the run on an error. It panics, so that brokers are still stopped.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
