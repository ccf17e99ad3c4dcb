package broker_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"

	"github.com/baton/baton/broker"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

// A program can run the broker inside itself. The baton command then talks to it as to any other.
func ExampleOpen() {
	ctx := context.Background()
	repository, _ := os.MkdirTemp("", "shop")
	defer os.RemoveAll(repository)
	if err := exec.Command("git", "init", repository).Run(); err != nil {
		log.Panic(err)
	}

	b, err := broker.Open(ctx, broker.Options{Dir: repository})
	if err != nil {
		log.Panic(err)
	}
	defer b.Close()

	operator, err := client.Dial(ctx, client.Options{Dir: repository})
	if err != nil {
		log.Panic(err)
	}
	defer operator.Close()
	status, err := client.Call(ctx, operator, proto.OpStatus, proto.StatusRequest{})
	fmt.Println(status.Broker.PID == os.Getpid(), err)
	// Output: true <nil>
}
