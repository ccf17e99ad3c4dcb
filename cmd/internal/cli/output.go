package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	"golang.org/x/term"

	"github.com/baton/baton/cmd/internal/render"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

// exitStatus ends a command that has already said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// failure is the JSON form of an error.
type failure struct {
	Error *proto.Error `json:"error,omitempty"`
}

// print writes a command's result: value with --json, and otherwise text.
func (a *app) print(value any, text string) error {
	if a.json {
		return a.printJSON(value)
	}
	return writeText(a.out, text)
}

// printWithFailure prints a result that stands even if err is set. With --json the two are one object.
func (a *app) printWithFailure(result func(failure) any, text string, err error) error {
	var f failure
	if err != nil {
		f.Error = proto.AsError(err)
	}
	if printErr := a.print(result(f), text); printErr != nil || err == nil || !a.json {
		return cmp.Or(printErr, err)
	}
	return exitStatus(f.Error.Code.ExitCode())
}

// printJSON writes one object on one line. Its lists are never null.
func (a *app) printJSON(value any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	filled := reflect.New(reflect.TypeOf(value)).Elem()
	filled.Set(reflect.ValueOf(value))
	fillLists(filled)
	if err := encoder.Encode(filled.Interface()); err != nil {
		return err
	}
	_, err := io.WriteString(a.out, escapeUnprintable(encoded.String()))
	return err
}

// printToStderr tells the person something beside the result, on standard error.
func (a *app) printToStderr(text string) { _ = writeText(a.errOut, text) }

// report prints a command's failure, if any, and returns the exit status.
func (a *app) report(err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	known := *proto.AsError(err)
	if !a.json || a.printJSON(failure{&known}) != nil {
		fmt.Fprintf(a.errOut, "%s %s\n", paint(a.errOut, red, "baton:"), render.Error(&known))
	}
	return known.Code.ExitCode()
}

func writeText(w io.Writer, text string) error {
	if text = strings.TrimRight(display.Printable(text), "\n"); text == "" {
		return nil
	}
	_, err := io.WriteString(w, text+"\n")
	return err
}

func fillLists(value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer:
		if !value.IsNil() {
			fillLists(value.Elem())
		}
	case reflect.Struct:
		for i := range value.NumField() {
			if field := value.Type().Field(i); field.IsExported() || field.Anonymous {
				fillLists(value.Field(i))
			}
		}
	case reflect.Slice:
		if value.Type().Elem().Kind() == reflect.Uint8 {
			return
		}
		if value.IsNil() && value.CanSet() {
			value.Set(reflect.MakeSlice(value.Type(), 0, 0))
		}
		for i := range value.Len() {
			fillLists(value.Index(i))
		}
	}
}

// escapeUnprintable spells out the controls that JSON allows in a string but a
// terminal would obey. The decoded value is the same.
func escapeUnprintable(encoded string) string {
	var out strings.Builder
	for _, r := range encoded {
		if r >= 0x7f && display.Printable(string(r)) == "" {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// colour is a terminal's graphic rendition.
type colour string

const (
	bold colour = "1"
	red  colour = "1;31"
)

func isTerminal[Stream any](stream Stream) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// paint colours text, if w is a terminal whose user wants that.
func paint(w io.Writer, c colour, text string) string {
	if !isTerminal(w) || os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// afterResult reports a failure that follows the printed result. It goes to
// standard error, so that --json still prints one object.
func (a *app) afterResult(err error) error {
	a.json = false
	return err
}
