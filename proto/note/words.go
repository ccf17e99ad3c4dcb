package note

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/display"
)

const (
	// cutMark stands in the middle of a text that was cut.
	cutMark = "\n[… %d bytes cut from the middle …]\n"
	// shortMessage is the size to which long messages are cut, before any is left out.
	shortMessage = 300
	// leastQuote keeps a word such as "yes" from being taken for a quotation.
	leastQuote = 16
	// The first and the last few messages are the last to be left out.
	firstKept, lastKept = 2, 4
)

// Bounded masks a text and cuts it in the middle to a number of bytes.
func Bounded(text string, limit int) string {
	text = strings.ToValidUTF8(strings.TrimSpace(text), "")
	// Masking comes before the cut, which could hide what a secret is, but skips what is far inside it.
	if margin := limit + proto.MaxUserMessageBytes; len(text) > 2*margin {
		return joinEnds(Mask(text[:margin]), Mask(text[len(text)-margin:]), len(text), limit)
	}
	return cutMiddle(Mask(text), limit)
}

func cutMiddle(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return joinEnds(text, text, len(text), limit)
}

func joinEnds(head, tail string, whole, limit int) string {
	half := max(limit-len(fmt.Sprintf(cutMark, whole)), 0) / 2
	head = strings.ToValidUTF8(head[:min(half, len(head))], "")
	tail = strings.ToValidUTF8(tail[max(len(tail)-half, 0):], "")
	return head + fmt.Sprintf(cutMark, whole-len(head)-len(tail)) + tail
}

// Kept is a message as the record stores it: masked, bounded, and with an id that the same message always gets.
func Kept(message proto.UserMessage) proto.UserMessage {
	limit := proto.MaxUserMessageBytes
	if message.Source == proto.FromGoal {
		limit = 2 * proto.MaxMessageBytes // A goal has its own bound, and masks may lengthen it.
	}
	message.Text, message.Question = Bounded(message.Text, limit), Bounded(message.Question, shortMessage)
	digest := sha256.Sum256(fmt.Append(nil, message.At.UnixNano(), message.Question, message.Text))
	message.ID = cmp.Or(message.ID, proto.CarriedID("u"+strings.ToLower(base32.StdEncoding.EncodeToString(digest[:5])[:6])))
	return message
}

// FitMessages shortens the user's messages until their sizes sum to room, and at most count are left.
// Long ones are cut first. Then messages are left out, oldest first: those that were
// cut, then short ones, then those that give a rule, and last the ends of the list.
func FitMessages(messages []proto.UserMessage, room, count int, size func(proto.UserMessage) int) []proto.UserMessage {
	cutTo := func(limit int) (cut []proto.UserMessage, total int) {
		cut = slices.Clone(messages)
		for i := range cut {
			if cut[i].Source != proto.FromGoal {
				cut[i].Text = cutMiddle(cut[i].Text, limit)
			}
			total += size(cut[i])
		}
		return cut, total
	}
	limit := shortMessage + sort.Search(proto.MaxUserMessageBytes-shortMessage, func(more int) bool {
		_, total := cutTo(shortMessage + more + 1)
		return total > room
	})
	cut, total := cutTo(limit)
	if total <= room && len(cut) <= count {
		return cut
	}
	worth := make([]int, len(cut))
	for i, message := range cut {
		switch {
		case i < firstKept || i >= len(cut)-lastKept || message.Source == proto.FromGoal:
			worth[i] = 3
		case len(rulesIn(message.Text)) > 0:
			worth[i] = 2
		case message.Text == messages[i].Text:
			worth[i] = 1
		}
	}
	left := len(cut)
	for rank := range 4 {
		for i := range cut {
			if worth[i] == rank && (total > room || left > count) {
				total, left, cut[i] = total-size(cut[i]), left-1, proto.UserMessage{}
			}
		}
	}
	return slices.DeleteFunc(cut, func(message proto.UserMessage) bool { return message.Source == "" })
}

// unquoted leaves out the messages that a text has word for word.
func unquoted(messages []proto.UserMessage, text string) []proto.UserMessage {
	plain := func(text string) string {
		return strings.Join(strings.Fields(strings.ReplaceAll(text, quoteMark, "")), " ")
	}
	text = plain(text)
	// A message that was said again may take back what came between, so only the first goes.
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(messages), func(message proto.UserMessage) bool {
		words := strings.TrimRight(plain(message.Text), ".")
		again := seen[words]
		seen[words] = true
		return !again && len(words) >= leastQuote && message.Question == "" && strings.Contains(text, words)
	})
}

func describeMessage(message proto.UserMessage) string {
	lead := map[proto.MessageSource]string{proto.FromPlan: ", a plan that they approved", proto.FromMail: ", by mail", proto.FromGoal: ", as a goal"}[message.Source]
	if message.Question != "" {
		lead = fmt.Sprintf(", asked %q", oneLine(message.Question))
	}
	return fmt.Sprintf("- [%s%s] %s", message.ID, lead, quoted(message.Text))
}

// quoted marks every later line of a text, so that none can pass for Baton's own.
func quoted(text string) string {
	return strings.ReplaceAll(display.Printable(text), "\n", "\n  "+quoteMark)
}

// UserWords lists the user's messages in at most room bytes. Omitted counts those that the record has dropped.
func UserWords(messages []proto.UserMessage, omitted, room int) string {
	if len(messages) == 0 {
		return ""
	}
	const lead, remarkRoom = "Word for word, oldest first. They still bind you, and later words override earlier ones.", 160
	shown := FitMessages(messages, room-len(lead)-remarkRoom, len(messages), func(m proto.UserMessage) int { return len(describeMessage(m)) + 1 })
	var rows, remarks []string
	for _, message := range shown {
		rows = append(rows, describeMessage(message))
	}
	if missing := len(messages) - len(shown); missing > 0 {
		remarks = append(remarks, fmt.Sprintf("Only the full brief has %d more of them, which may override these: read it first.", missing))
	} else if !slices.Equal(shown, messages) {
		remarks = append(remarks, "The full brief has more of the long ones.")
	}
	if omitted > 0 {
		remarks = append(remarks, fmt.Sprintf("For its size, the record has dropped %d.", omitted))
	}
	return joinBlocks([]string{lead, strings.Join(rows, "\n"), strings.Join(remarks, " ")})
}

func describeTodos(todos []proto.Todo) string {
	var rows []string
	for _, todo := range todos {
		box := map[proto.TodoState]string{proto.TodoDone: "[x]", proto.TodoBegun: "[begun]", proto.TodoCancelled: "[cancelled]"}[todo.State]
		rows = append(rows, cmp.Or(box, "[ ]")+" "+oneLine(todo.Text))
	}
	return bullets(rows)
}

// describeCommands puts the newest first, since a section is cut at its end.
func describeCommands(commands []proto.Command) string {
	var rows []string
	output := ""
	for _, command := range slices.Backward(commands) {
		row := code(command.Line)
		if command.Status != nil {
			row += fmt.Sprintf(" exited %d", *command.Status)
		}
		if rows = append(rows, row); command.Output != "" && output == "" {
			output = fmt.Sprintf("The output of %s ended:\n\n%s", code(display.OneLine(command.Line, 80)), display.Indent(command.Output))
		}
	}
	return joinBlocks([]string{bullets(rows), output})
}
