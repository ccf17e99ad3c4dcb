package journal

import (
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/assert"
)

// No test can make the scheduler use up the server's millisecond, so its answers are given here.
func TestASlowHealthCheckIsNoFaultAndHidesNone(t *testing.T) {
	slow := []server.HealthzError{{Type: server.HealthzErrorConn, Error: "failed to be ready for connections after 1ms: "}}
	full := []server.HealthzError{{Type: server.HealthzErrorStream, Error: "no space left on device"}}
	faultAfter := func(answers ...[]server.HealthzError) error {
		return storeFault(func(*server.HealthzOptions) *server.HealthStatus {
			answer := answers[0]
			if len(answers) > 1 {
				answers = answers[1:]
			}
			return &server.HealthStatus{Errors: answer}
		})
	}
	assert.NoError(t, faultAfter(slow, nil))
	assert.NoError(t, faultAfter(slow))
	assert.EqualError(t, faultAfter(slow, slow, full), "no space left on device")
}
