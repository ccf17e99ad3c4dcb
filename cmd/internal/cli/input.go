package cli

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/note"
)

// readFile reads a file, or standard input for "-". It stops at the limit, so an
// endless stream is refused at once. What names the content, such as "a note".
func (a *app) readFile(name, what string, limit int) ([]byte, error) {
	source := a.in
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, unreadable(name, err)
		}
		defer file.Close()
		source = file
	}
	content, err := io.ReadAll(io.LimitReader(source, int64(limit)+1))
	if err != nil {
		return nil, unreadable(name, err)
	}
	if len(content) > limit {
		return nil, proto.Errorf(proto.CodeLimit, "%s may have at most %d KiB", what, limit>>10).
			WithHint("Shorten it: put long material in a file, and name that file.")
	}
	return content, nil
}

// readText returns an argument, or for "-" the text on standard input.
func (a *app) readText(argument, what string, limit int) (string, error) {
	if argument != "-" {
		return argument, nil
	}
	raw, err := a.readFile(argument, what, limit)
	if err != nil {
		return "", err
	}
	return note.Decode(raw)
}

// readNote reads the note that a FILE argument names.
func (a *app) readNote(name string) ([]byte, error) {
	content, err := a.readFile(name, "a note", proto.MaxNoteBytes)
	if err == nil && len(content) == 0 {
		// Empty bytes would reach the broker as no note at all.
		err = proto.Errorf(proto.CodeInvalid, "the note is empty").WithHint("Start from a template:  baton note new")
	}
	return content, err
}

func unreadable(name string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	return proto.Errorf(proto.CodeInvalid, "cannot read %s: %v", name, err).
		WithHint("Name a file, or - for standard input.")
}

// optional is the one argument, if it was given.
func optional(args []string) string { return cmp.Or(args...) }

// typed gives arguments the type that a request wants.
func typed[S ~string](args []string) []S {
	values := make([]S, len(args))
	for i, arg := range args {
		values[i] = S(arg)
	}
	return values
}

// readOptionalNote reads the note that the first argument names, if there is one.
func (a *app) readOptionalNote(args []string) ([]byte, error) {
	if len(args) == 0 {
		return nil, nil
	}
	return a.readNote(args[0])
}

// readList returns the arguments, or for a lone "-" the lines of standard input.
func (a *app) readList(args []string) ([]string, error) {
	if len(args) != 1 || args[0] != "-" {
		return args, nil
	}
	text, err := a.readText("-", "a list of paths", proto.MaxZonesPerAsk*proto.MaxZoneBytes)
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' }), err
}

// nameThenCommand checks the arguments NAME -- COMMAND.
func nameThenCommand(cmd *cobra.Command, args []string) error {
	if len(args) < 2 || cmd.ArgsLenAtDash() != 1 && cmd.ArgsLenAtDash() != -1 {
		return errors.New(cmd.Name() + " needs one name, then --, then a command")
	}
	return nil
}
