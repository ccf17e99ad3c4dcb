package journal

import (
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/baton/baton/proto"
)

var (
	// ErrBehind means that a record was stored that the caller has not seen.
	// Nothing was appended: call CatchUp and decide again.
	ErrBehind = errors.New("another broker appended first")
	// ErrTooLarge means that a payload does not fit one record.
	ErrTooLarge = errors.New("the payload does not fit one journal record")
	// ErrReopen means that the journal was pruned or rebuilt past this broker,
	// which must discard its state and open the journal again.
	ErrReopen = errors.New("the journal was pruned or rebuilt past this broker")

	errPruned   = errors.New("the record was pruned")
	errNoStream = errors.New("the stream does not exist")
	errChecksum = errors.New("the checksum does not match")
)

const repairHint = "Run `baton doctor --repair` to continue from what is intact (the damaged store is kept), or `baton restore FILE`."

// damaged reports a flaw that comes after record intact.
func damaged(intact uint64, format string, args ...any) error {
	rest := "no record is known to be intact"
	if intact > 0 {
		rest = fmt.Sprintf("the journal is intact up to record %d", intact)
	}
	return proto.Errorf(proto.CodeDamaged, "the journal is damaged: %s; %s", fmt.Sprintf(format, args...), rest).
		WithHint(repairHint)
}

func cutTail(intact, last, reached uint64) error {
	return damaged(intact, "the store ends at record %d, but record %d was acknowledged", last, reached)
}

func newerFormat(format uint16) error {
	return proto.Errorf(proto.CodeFailed, "the journal has format %d, and this baton reads up to format %d", format, Format).
		WithHint("Upgrade baton. Nothing was changed.")
}

func closedError() error {
	return proto.Errorf(proto.CodeUnavailable, "the journal is closed").WithHint("Try again.")
}

// diskError names the cause of a failure to use the files in dir.
func diskError(dir string, err error) error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*proto.Error](err); ok {
		return known
	}
	// The server passes causes on as text.
	for _, full := range []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT} {
		if strings.Contains(err.Error(), full.Error()) {
			return proto.Errorf(proto.CodeUnavailable, "the disk that holds %s is full (%v)", dir, full).
				WithHint("Free some space and try again. Nothing that was acknowledged is lost.")
		}
	}
	return proto.Errorf(proto.CodeFailed, "cannot use the journal in %s: %v", dir, err).
		WithHint("Check the folder's permissions and its disk.")
}

// joinErrors adds failures of cleaning up to err, and otherwise leaves it unwrapped.
func joinErrors(err error, cleanup ...error) error {
	if more := errors.Join(cleanup...); more != nil {
		return errors.Join(err, more)
	}
	return err
}
