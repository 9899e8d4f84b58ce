// Makes the SDK calls of ../sdk_node_test.go, which judges them. Each line of input
// is {Name, Base, Stream}, and gets a line of output: {pieces} or {error}.
// A base URL is set in the way that docs/clients.md gives.
import { resetEnvironment } from "./isolate.mjs";

import { createInterface } from "node:readline";
import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createAzure } from "@ai-sdk/azure";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createMistral } from "@ai-sdk/mistral";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { BedrockRuntimeClient, ConverseCommand, ConverseStreamCommand } from "@aws-sdk/client-bedrock-runtime";
import { GoogleGenAI } from "@google/genai";
import { Mistral } from "@mistralai/mistralai";
import { generateText, jsonSchema, streamText } from "ai";
import OpenAI, { AzureOpenAI } from "openai";
import { ResponsesWS } from "openai/resources/responses/ws";

const apiKey = "dummy-key";
const question = "What is the weather?";
const remark = "Let me look.";
const output = "18 degrees";
const id = "call12345";
const opening = [
  { role: "user", content: question },
  { role: "assistant", content: remark },
];
const models = {
  openai: "gpt-4o",
  anthropic: "claude-opus-4-6",
  gemini: "gemini-2.5-flash",
  mistral: "mistral-large-latest",
  bedrock: "us.amazon.nova-pro-v1:0",
};

async function collect(events, text) {
  const pieces = [];
  for await (const event of await events) pieces.push(text(event) ?? "");
  return pieces;
}

async function chat(client, stream) {
  const messages = [...opening, { role: "tool", tool_call_id: id, content: output }];
  const reply = await client.chat.completions.create({ model: models.openai, messages, stream });
  return stream ? collect(reply, (chunk) => chunk.choices[0].delta.content) : [reply.choices[0].message.content];
}

async function responses(stream) {
  const input = [...opening, { type: "function_call_output", call_id: id, output }];
  const reply = await new OpenAI({ apiKey }).responses.create({ model: models.openai, input, stream });
  return stream ? collect(reply, (event) => event.delta) : [reply.output_text];
}

function responsesSocket() {
  return new Promise((resolve, reject) => {
    const socket = new ResponsesWS(new OpenAI({ apiKey }));
    socket.on("error", reject);
    socket.on("close", () => reject(new Error("the socket closed")));
    socket.on("response.output_text.delta", (event) => resolve([event.delta]));
    socket.send({ type: "response.create", model: models.openai, input: question });
  });
}

async function anthropic(stream) {
  const messages = [...opening, { role: "user", content: [{ type: "tool_result", tool_use_id: id, content: output }] }];
  const reply = await new Anthropic({ apiKey }).messages.create({ model: models.anthropic, max_tokens: 64, messages, stream });
  return stream ? collect(reply, (event) => event.delta?.text) : [reply.content[0].text];
}

async function genai(stream) {
  const client = new GoogleGenAI({ apiKey, vertexai: false });
  const contents = [
    { role: "user", parts: [{ text: question }] },
    { role: "model", parts: [{ text: remark }] },
    { role: "user", parts: [{ functionResponse: { name: "weather", response: { output } } }] },
  ];
  const request = { model: models.gemini, contents };
  if (stream) return collect(client.models.generateContentStream(request), (chunk) => chunk.text);
  return [(await client.models.generateContent(request)).text];
}

async function genaiUpload() {
  const file = new Blob(["the bytes of a file"], { type: "text/plain" });
  return [(await new GoogleGenAI({ apiKey, vertexai: false }).files.upload({ file })).name];
}

async function mistral(stream, serverURL) {
  const client = new Mistral({ apiKey, serverURL });
  const request = { model: models.mistral, messages: [...opening, { role: "tool", toolCallId: id, content: output }] };
  if (stream) return collect(client.chat.stream(request), (event) => event.data.choices[0].delta.content);
  return [(await client.chat.complete(request)).choices[0].message.content];
}

async function bedrock(stream) {
  const client = new BedrockRuntimeClient();
  const request = {
    modelId: models.bedrock,
    messages: [
      ...opening.map(({ role, content }) => ({ role, content: [{ text: content }] })),
      { role: "user", content: [{ toolResult: { toolUseId: id, content: [{ text: output }] } }] },
    ],
    toolConfig: { tools: [{ toolSpec: { name: "weather", inputSchema: { json: { type: "object" } } } }] },
  };
  if (!stream) return [(await client.send(new ConverseCommand(request))).output.message.content[0].text];
  const reply = await client.send(new ConverseStreamCommand(request));
  return collect(reply.stream, (event) => event.contentBlockDelta?.delta.text);
}

const vercel = (model) => async (stream, baseURL) => {
  const result = { type: "tool-result", toolCallId: id, toolName: "weather", output: { type: "text", value: output } };
  const request = {
    model: model({ apiKey, baseURL }),
    messages: [...opening, { role: "tool", content: [result] }],
    tools: { weather: { inputSchema: jsonSchema({ type: "object", properties: {} }) } },
  };
  if (!stream) return [(await generateText(request)).text];
  return collect(streamText({ ...request, onError() {} }).fullStream, (part) => {
    if (part.type === "error") throw part.error;
    return part.type === "text-delta" ? part.text : "";
  });
};

const vercelBedrock = vercel(() => createAmazonBedrock()(models.bedrock));
const bedrockURL = "AWS_ENDPOINT_URL_BEDROCK_RUNTIME";
const bearer = { AWS_BEARER_TOKEN_BEDROCK: apiKey };
const sigV4 = { AWS_ACCESS_KEY_ID: "dummy-id", AWS_SECRET_ACCESS_KEY: apiKey };

// The call, the variable that takes its base URL if there is one, and other variables.
const clients = {
  "openai chat": [(stream) => chat(new OpenAI({ apiKey }), stream), "OPENAI_BASE_URL"],
  "openai responses": [responses, "OPENAI_BASE_URL"],
  "openai websocket": [responsesSocket, "OPENAI_BASE_URL"],
  "openai azure": [(stream) => chat(new AzureOpenAI({ apiKey, apiVersion: "2024-10-21" }), stream), "AZURE_OPENAI_ENDPOINT"],
  anthropic: [anthropic, "ANTHROPIC_BASE_URL"],
  genai: [genai, "GOOGLE_GEMINI_BASE_URL"],
  "genai upload": [genaiUpload, "GOOGLE_GEMINI_BASE_URL"],
  mistral: [mistral],
  bedrock: [bedrock, bedrockURL, bearer],
  "bedrock sigv4": [bedrock, bedrockURL, sigV4],
  "ai openai chat": [vercel(() => createOpenAI({ apiKey }).chat(models.openai)), "OPENAI_BASE_URL"],
  "ai openai responses": [vercel(() => createOpenAI({ apiKey })(models.openai)), "OPENAI_BASE_URL"],
  "ai azure": [vercel((options) => createAzure(options)(models.openai))],
  "ai anthropic": [vercel(() => createAnthropic({ apiKey })(models.anthropic)), "ANTHROPIC_BASE_URL"],
  "ai google": [vercel((options) => createGoogleGenerativeAI(options)(models.gemini))],
  "ai mistral": [vercel((options) => createMistral(options)(models.mistral))],
  "ai bedrock": [vercelBedrock, bedrockURL, bearer],
  "ai bedrock sigv4": [vercelBedrock, bedrockURL, sigV4],
};

globalThis.AI_SDK_LOG_WARNINGS = false;
for await (const line of createInterface({ input: process.stdin })) {
  const { Name, Base, Stream } = JSON.parse(line);
  const [call, variable, others] = clients[Name];
  resetEnvironment();
  Object.assign(process.env, variable && { [variable]: Base }, others);
  const answer = await call(Stream, Base).then(
    (pieces) => ({ pieces }),
    (error) => ({ error: `${error.statusCode ?? error.$metadata?.httpStatusCode ?? ""} ${error.message}` }),
  );
  console.log(JSON.stringify(answer));
}
