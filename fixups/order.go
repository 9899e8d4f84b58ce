package fixups

import "slices"

// order is the one list of rules. Each runs once, top to bottom, so a rule
// belongs below every rule that can cause its fault.
var order = []*Rule{
	// Single blocks.
	loneSurrogate,
	cacheControlPlacement,
	unknownField,
	incompleteToolCall,
	toolArguments,
	toolOutput,
	toolOutputRef,
	toolName,
	textPartType,
	messageType,
	unpairedServerTool,

	// Reasoning and signatures.
	plainReasoning,
	opaqueReasoning,
	reasoningSummary,
	duplicateReasoning,
	thoughtSignatureField,
	unsignedThinking,
	malformedThoughtSignature,
	refusedThoughtSignature,
	refusedReasoning,
	unstoredItem,
	itemID,

	// Roles.
	missingInstructions,
	developerRole,
	systemAsDeveloper,
	unsupportedSystem,
	lateSystem,
	undeclaredTools,
	toolsAsText,
	unknownCallType,

	// Turns are merged before pairing, so that a split turn counts as one.
	consecutiveUserTurns,
	consecutiveModelTurns,
	emptyText,
	emptyContent,
	trailingThinking,

	// Calls and results.
	duplicateToolCall,
	duplicateToolResult,
	orphanToolResult,
	callsLast,
	misplacedToolResult,
	missingToolResult,
	toolResultName,
	parallelCalls,
	imageOutsideUser,
	orphanedReasoning,
	toolID,
	duplicateToolID,

	// Turn order again, as pairing adds and removes turns.
	mixedToolResults,
	consecutiveUserTurns,
	consecutiveModelTurns,
	userAfterTool,
	openingTurn,
	closingTurn,
	thinkingFirst,
	prefillWhitespace,
	missingThoughtSignature,
	missingReasoning,

	// Attachments.
	documentName,
	imageForTextModel,
	imageURL,
	unusableImage,
	tooManyImages,
	imageLabel,
	oversizedImage,
	imageFormat,
	imagesOverTotal,
	oversizedRequest,
	stringContent,

	// Tools and caching.
	duplicateTool,
	missingToolSchema,
	schemaRootCombinator,
	schemaDraft,
	geminiSchema,
	moonshotSchema,
	cacheControlCount,
	cacheControlOrder,
}

// Order returns the rules as they run. Some stand in it twice.
func Order() []*Rule { return slices.Clone(order) }

// All returns each rule once, in the order of its first run.
func All() []*Rule {
	var rules []*Rule
	for _, rule := range order {
		if !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules
}
