package inbox

import (
	"strings"
	"unicode/utf8"

	"github.com/baton/baton/proto"
)

// leastPart is the least room in which a part of a long message is worth showing.
const leastPart = 1_000

// Page frames as much mail as fits a number of bytes, in order, and says what it
// has shown. A message that would not fit a whole page is shown in parts.
func Page(messages []proto.Mail, room, wholePage int) (text string, shown proto.MessagesRequest) {
	var frames []string
	for _, mail := range messages {
		frame := framePart(mail, len(mail.Body))
		if len(frame) > room && (len(frame) <= wholePage || room < leastPart) {
			break
		}
		for end := len(mail.Body); len(frame) > room; frame = framePart(mail, end) {
			end = cutPoint(mail.Body, mail.Seen, mail.Seen+min((end-mail.Seen)*7/8, room))
			shown.Seen = end
		}
		frames, shown.IDs, room = append(frames, frame), append(shown.IDs, mail.ID), room-len(frame)-len("\n")
		if shown.Seen > 0 {
			break
		}
	}
	return strings.Join(frames, "\n"), shown
}

// cutPoint is the last end of a line or word near the limit, or else of a character.
func cutPoint(body string, from, limit int) int {
	for _, gap := range []byte{'\n', ' '} {
		if at := strings.LastIndexByte(body[from:limit], gap); at > (limit-from)*3/4 {
			return from + at + 1
		}
	}
	for limit > from && !utf8.RuneStart(body[limit]) {
		limit--
	}
	return limit
}
