package journal

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// lossesBeforeAsking keeps a rare collision from slowing anyone down.
	lossesBeforeAsking = 2
	// turnLength covers the three round trips of catching up and appending.
	turnLength = 300 * time.Millisecond
)

// turns keeps a busy broker from starving the others. The loser of a race has to
// catch up before it tries again, so it would lose every time; it therefore asks
// for a turn. This is only courtesy: the expected sequence still decides each race.
type turns struct {
	asked atomic.Pointer[turn]

	// These belong to the goroutine that appends.
	losses int
	// theirs is the last record that came from another broker.
	theirs uint64
}

// turn is another broker's wish to append after the record that it lost to.
type turn struct {
	after uint64
	until time.Time
}

func (c *cluster) turnSubject() string { return "baton-journal." + c.settings.Project + ".turn" }

func (c *cluster) onTurnRequest(msg *nats.Msg) {
	if after, err := strconv.ParseUint(string(msg.Data), 10, 64); err == nil {
		c.turns.asked.Store(&turn{after, time.Now().Add(turnLength)})
	}
}

func (c *cluster) lostRace(seq uint64) {
	if c.turns.losses++; c.turns.losses >= lossesBeforeAsking {
		_ = c.conn.Publish(c.turnSubject(), strconv.AppendUint(nil, seq, 10)) // The next loss asks again.
	}
}

// yieldTurn waits out a turn that was asked for, and reports whether a record may have come.
func (c *cluster) yieldTurn(ctx context.Context) bool {
	asked := c.turns.asked.Load()
	if asked == nil || c.turns.losses >= lossesBeforeAsking || c.turns.theirs > asked.after || time.Now().After(asked.until) {
		return false
	}
	select {
	case <-c.changed:
		return true
	case <-time.After(time.Until(asked.until)):
	case <-ctx.Done():
	}
	return false
}
