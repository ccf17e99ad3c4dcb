package faults_test

import (
	"fmt"
	"io"
	"os"

	"github.com/nats-io/nats-server/v2/server"
)

// natsServerCommand makes the test binary a nats-server with a configuration file.
const natsServerCommand = "nats-server"

// runNATSServer serves until its input closes, so that it cannot outlive the test.
func runNATSServer(file string) int {
	options, err := server.ProcessConfigFile(file)
	var s *server.Server
	if err == nil {
		s, err = server.NewServer(options)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	s.ConfigureLogger()
	s.Start()
	_, _ = io.Copy(io.Discard, os.Stdin)
	return 0
}
