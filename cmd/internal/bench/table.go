package main

import (
	"fmt"
	"slices"
	"time"
)

type samples []time.Duration

func (s *samples) time(do func()) {
	began := time.Now()
	do()
	*s = append(*s, time.Since(began))
}

func (s samples) percentile(p int) time.Duration {
	return slices.Sorted(slices.Values(s))[len(s)*p/100]
}

func (s samples) median() time.Duration { return s.percentile(50) }

func row(what, got, baseline, ratio, target string, met bool) {
	fmt.Printf("| %s | %s | %s | %s | %s | %s |\n", what, got, baseline, ratio, target, map[bool]string{true: "yes", false: "**no**"}[met])
}

func millis(d time.Duration) string { return fmt.Sprintf("%.3g ms", d.Seconds()*1000) }

// atMost reports a time that may be so many times its baseline.
func atMost(times float64, what string, got time.Duration, baselineName string, baseline time.Duration) {
	ratio := float64(got) / float64(baseline)
	row(what, millis(got), millis(baseline)+", "+baselineName, fmt.Sprintf("%.1f×", ratio), fmt.Sprintf("≤ %g×", times), ratio <= times)
}

func megabytes(what string, got, limit float64) {
	row(what, fmt.Sprintf("%.0f MB", got), "", "", fmt.Sprintf("≤ %g MB", limit), got <= limit)
}
