package cli

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/baton/baton/proto"
)

// timeValue is a flag that takes a moment: a duration ago, or a date and time.
type timeValue struct{ at *time.Time }

func (v timeValue) String() string { return "" }
func (v timeValue) Type() string   { return "TIME" }

func (v timeValue) Set(text string) (err error) {
	*v.at, err = parseMoment(text, time.Now())
	return err
}

func parseMoment(text string, now time.Time) (time.Time, error) {
	if count, ok := strings.CutSuffix(strings.ToLower(text), "d"); ok {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	var ago proto.Duration
	if ago.UnmarshalText([]byte(text)) == nil {
		return now.Add(-ago.Duration), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, strings.Replace(strings.ToUpper(text), " ", "T", 1), now.Location()); err == nil {
			return at, nil
		}
	}
	return time.Time{}, errors.New("give a duration such as 90m or 2d, or a time such as 2026-03-01T09:30")
}

// durationValue is a flag that takes a duration that is not negative.
type durationValue struct{ *proto.Duration }

func durationFlag(cmd *cobra.Command, target *proto.Duration, name, usage string) {
	cmd.Flags().Var(durationValue{target}, name, usage)
}

func (v durationValue) Set(text string) error { return v.UnmarshalText([]byte(text)) }

func (v durationValue) Type() string { return "duration" }

func (v durationValue) String() string {
	if v.Duration.Duration == time.Duration(0) {
		return "0"
	}
	return v.Duration.String()
}
