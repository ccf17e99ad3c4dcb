package cli

import "time"

// awaitFileClock has nothing to wait for: macOS dates files by its exact clock.
func awaitFileClock(time.Time) {}
