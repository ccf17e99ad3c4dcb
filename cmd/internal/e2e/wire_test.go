//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/baton/baton/cmd/internal/clients/claude"
	"github.com/baton/baton/cmd/internal/clients/codex"
	"github.com/baton/baton/cmd/internal/clients/gemini"
	"github.com/baton/baton/proto"
)

// wire is the format in which one client talks to its model.
type wire struct {
	client proto.ClientKind
	write  func(w http.ResponseWriter, answer reply, serial int, streamed bool)
}

func wireFor(path string) (wire, bool) {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return wire{claude.Kind, writeMessage}, true
	case strings.HasSuffix(path, "/responses"):
		return wire{codex.Kind, writeResponse}, true
	case strings.HasSuffix(path, "/chat/completions"):
		return wire{proto.ClientKind(strings.Split(path, "/")[1]), writeCompletion}, true
	case strings.HasSuffix(path, "enerateContent"):
		return wire{gemini.Kind, writeCandidate}, true
	}
	return wire{}, false
}

// writeMessage speaks Anthropic's Messages format.
func writeMessage(w http.ResponseWriter, answer reply, serial int, streamed bool) {
	whole := object{"type": "text", "text": answer.text}
	empty := object{"type": "text", "text": ""}
	delta := object{"type": "text_delta", "text": answer.text}
	stop := "end_turn"
	if answer.tool != "" {
		id := fmt.Sprint("toolu_", serial)
		whole = object{"type": "tool_use", "id": id, "name": answer.tool, "input": answer.arguments}
		empty = object{"type": "tool_use", "id": id, "name": answer.tool, "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": encode(answer.arguments)}
		stop = "tool_use"
	}
	message := object{
		"type": "message", "id": fmt.Sprint("msg_", serial), "role": "assistant", "model": "scripted", "content": []object{},
		"usage": object{"input_tokens": 1_000, "cache_creation_input_tokens": 2_000, "cache_read_input_tokens": contextTokens - 3_000, "output_tokens": 9},
	}
	if !streamed {
		message["content"], message["stop_reason"] = []object{whole}, stop
		writeJSON(w, message)
		return
	}
	writeEvents(w,
		object{"type": "message_start", "message": message},
		object{"type": "content_block_start", "index": 0, "content_block": empty},
		object{"type": "content_block_delta", "index": 0, "delta": delta},
		object{"type": "content_block_stop", "index": 0},
		object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": 9}},
		object{"type": "message_stop"})
}

// writeResponse speaks OpenAI's Responses format.
func writeResponse(w http.ResponseWriter, answer reply, serial int, _ bool) {
	item := object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": answer.text}}}
	if answer.direct {
		item = object{"type": "function_call", "call_id": fmt.Sprint("call_", serial), "name": answer.tool, "arguments": encode(answer.arguments)}
	} else if answer.tool != "" {
		// Codex's models call every tool from JavaScript.
		code := fmt.Sprintf(`// @exec: {"yield_time_ms": 60000}
const result = await tools.%s(%s);
text(result?.output ?? result?.content?.[0]?.text ?? result);`, answer.tool, encode(answer.arguments))
		item = object{"type": "custom_tool_call", "call_id": fmt.Sprint("call_", serial), "name": "exec", "input": code}
	}
	item["id"] = fmt.Sprint("item_", serial)
	id := fmt.Sprint("resp_", serial)
	usage := object{"input_tokens": contextTokens, "output_tokens": 9, "total_tokens": contextTokens + 9}
	writeEvents(w,
		object{"type": "response.created", "response": object{"id": id}},
		object{"type": "response.output_item.done", "output_index": 0, "item": item},
		object{"type": "response.completed", "response": object{"id": id, "usage": usage}})
}

// writeCompletion speaks OpenAI's Chat Completions format.
func writeCompletion(w http.ResponseWriter, answer reply, serial int, streamed bool) {
	message, stop := object{"role": "assistant", "content": answer.text}, "stop"
	if answer.tool != "" {
		function := object{"name": answer.tool, "arguments": encode(answer.arguments)}
		message["tool_calls"], stop = []object{{"index": 0, "id": fmt.Sprint("call_", serial), "type": "function", "function": function}}, "tool_calls"
	}
	part := map[bool]string{false: "message", true: "delta"}[streamed]
	completion := object{
		"id": fmt.Sprint("chat_", serial), "model": "scripted", "choices": []object{{"index": 0, part: message, "finish_reason": stop}},
		"usage": object{"prompt_tokens": contextTokens, "completion_tokens": 9, "total_tokens": contextTokens + 9},
	}
	if !streamed {
		writeJSON(w, completion)
		return
	}
	writeEvents(w, completion)
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// writeCandidate speaks Google's generateContent format.
func writeCandidate(w http.ResponseWriter, answer reply, _ int, streamed bool) {
	part := object{"text": answer.text}
	if answer.tool != "" {
		part = object{"functionCall": object{"name": answer.tool, "args": answer.arguments}}
	}
	response := object{
		"candidates":    []object{{"index": 0, "finishReason": "STOP", "content": object{"role": "model", "parts": []object{part}}}},
		"usageMetadata": object{"promptTokenCount": contextTokens, "candidatesTokenCount": 9, "totalTokenCount": contextTokens + 9},
	}
	if streamed {
		writeEvents(w, response)
	} else {
		writeJSON(w, response)
	}
}

func writeEvents(w http.ResponseWriter, events ...object) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		if name, named := event["type"]; named {
			fmt.Fprintf(w, "event: %s\n", name)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
	}
}

func writeJSON(w http.ResponseWriter, value object) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, encode(value))
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}
