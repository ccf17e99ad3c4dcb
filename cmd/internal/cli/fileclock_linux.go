package cli

import (
	"time"

	"golang.org/x/sys/unix"
)

// awaitFileClock returns once a file written from now on is dated after a moment.
// Linux dates files by a clock that lags by up to a tick, so a change made right
// after a claim would pass for earlier work, which no claim stops.
func awaitFileClock(moment time.Time) {
	for range 40 {
		var now unix.Timespec
		if unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now) != nil || time.Unix(now.Unix()).After(moment) {
			return
		}
		time.Sleep(500 * time.Microsecond)
	}
}
