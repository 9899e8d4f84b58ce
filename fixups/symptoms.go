package fixups

// Errors that more than one rule can cure. A rule's own are in its file.

var unansweredErrors = []string{
	"`tool_use` «ids were found without `tool_result` blocks» immediately after: … Each `tool_use` block must have a corresponding `tool_result` block in the next message.",
	"An assistant message with 'tool_calls' «must be followed by tool messages» responding to each 'tool_call_id'.",
	"«insufficient tool messages following» tool_calls message",
	"«No tool output found for» function call …",
	"«Expected toolResult blocks» at messages.N.content for the following Ids: …",
	responseCountError,
	"«Not the same number of function calls and responses»",
	outOfOrderError,
}

const (
	responseCountError = "Please ensure that the «number of function response parts is equal to the number of function call parts» of the function call turn."
	outOfOrderError    = "invalid params, «tool call result does not follow tool call» (2013)"
	surplusResultError = "The «number of toolResult blocks» at messages.N.content «exceeds the number of toolUse blocks» of previous turn."
	callPositionError  = "Please ensure that «function call turn comes immediately after a user turn» or after a function response turn."
	sharedTurnError    = "«Conversation blocks and tool result blocks cannot be provided in the same turn»."
	endsWithModelError = "Requests «ending with a model turn» are not supported."

	boundToOtherPrefix    = "Invalid `signature` in `thinking` block. The block is «bound to a different conversation»."
	invalidSignatureError = "«Invalid `signature` in `thinking` block»"
	mustThinkError        = "«each thinking block must contain thinking»"
	noFollowerError       = "Item 'rs_…' of type 'reasoning' «was provided without its required following item»."
	duplicateItemError    = "«Duplicate item found with id» …"

	unknownItemError   = "«Cannot determine type of 'item'»"
	noContentError     = "All «non-assistant messages must contain 'content'»"
	templateRolesError = "Conversation «roles must alternate user»/assistant/user/assistant/..."
	templateTurnsError = "«After the optional system message», conversation «roles must alternate» user and assistant roles except for tool calls and results."
)

var alternationErrors = []string{
	"Conversation «roles must alternate» user/assistant/user/assistant/...",
	"A «conversation must alternate» between user and assistant roles.",
	"Please ensure that «multiturn requests alternate» between user and model.",
	"user or tool message(s) «should alternate with assistant» message(s).",
	"… «does not support successive user or assistant messages»",
}

var lateSystemErrors = []string{
	"«System message must be at the beginning».",
	"«Unexpected role 'system' after role» 'assistant'",
	"«Only user, assistant and tool roles are supported», got system.",
	"«Only user and assistant roles are supported», with the exception of an initial optional system message!",
}

var badThoughtSignatureErrors = []string{
	"«Corrupted thought signature».",
	"«Thought signature is not valid».",
	"«Invalid thought signature».",
	"Invalid value at 'contents[N].parts[N].«thought_signature»' (TYPE_BYTES), «Base64 decoding failed» for …",
}

var emptyContentErrors = []string{
	"«text content blocks must be non-empty»",
	"«text content blocks must contain non-whitespace» text",
	"«cache_control cannot be set for empty text» blocks",
	"The «text field in the ContentBlock object» at messages.N.content.N «is blank».",
}

var tooLargeErrors = []string{
	"413 «request_too_large»",
	"«Request exceeds the maximum» allowed number of bytes.",
	"413 «Request Entity Too Large»",
	"413 «Payload Too Large»",
	"413 «Content Too Large»",
	"«Request payload size exceeds the limit»: N bytes.",
	"«total message size» N «exceeds limit» 2097152",
	"«Total image size is» 50.56MB, which «exceeds the allowed limit» of 50MB.",
	"Failed to buffer the request body: «length limit exceeded»",
}

func and(errors []string, more ...string) []string {
	return append(errors[:len(errors):len(errors)], more...)
}
