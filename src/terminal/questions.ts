/** The agent's questions, put to the user. */
import type {
  CreateElicitationRequest,
  CreateElicitationResponse,
  ElicitationSchema,
  RequestPermissionRequest,
  RequestPermissionResponse,
  ToolCallUpdate,
} from "@agentclientprotocol/sdk/unstable";
import type { Signal } from "../actors/cancellation.ts";
import type { Context } from "./context.ts";
import { type Question, question } from "./panels/question.ts";
import { fold, oneLine, paint, plain, wrap } from "./render/text.ts";
import { wholeContent } from "./render/tool-call.ts";

const SHORTCUTS: Record<string, string> = { allow_once: "y", reject_once: "n" };

export function ask<Value>(
  { panels, print }: Context,
  asked: Question<Value>,
  signal: Signal,
): Promise<Value | undefined> {
  return panels.ask(
    question(asked, (body) => print((width) => ["", ...wrap(paint.strong(asked.title), width), ...body(width)])),
    signal,
  );
}

/** Where the agent gives no preview, the arguments are what there is to judge. */
function preview(call: ToolCallUpdate, width: number): string[] {
  const content = wholeContent(call, width);
  if (content.length > 0 || call.rawInput === undefined) return content;
  return fold(plain(JSON.stringify(call.rawInput, null, 2)), width);
}

export async function approve(
  context: Context,
  { toolCall, options }: RequestPermissionRequest,
  signal: Signal,
): Promise<RequestPermissionResponse> {
  const given = Object.entries(toolCall).filter(([, value]) => value != null);
  const call = {
    ...toolCall,
    ...context.client.session.transcript.call(toolCall.toolCallId),
    ...Object.fromEntries(given),
  };
  const answers = options.map(({ name, optionId, kind }) => ({
    label: oneLine(name),
    value: optionId,
    shortcut: SHORTCUTS[kind],
  }));
  const title =
    call.kind === "execute" && call.content?.length ? "Run this command?" : oneLine(call.title ?? "Allow this?");
  const optionId = await ask(
    context,
    { title, body: (width) => preview(call, width), answers, escape: "cancel the turn" },
    signal,
  );
  if (optionId !== undefined) return { outcome: { outcome: "selected", optionId } };
  if (!signal.aborted) context.interrupt();
  return { outcome: { outcome: "cancelled" } };
}

/** The address goes into the transcript, where it can be copied if no browser opens. */
async function visit({ client }: Context, address: string): Promise<void> {
  const { openBrowser } = await import("../credentials/browser.ts");
  const hasOpened = URL.canParse(address) && (await openBrowser(new URL(address)));
  client.session.transcript.note(`${hasOpened ? "Go on in your browser, at" : "Open this in a browser:"} ${address}`);
}

export async function elicit(
  context: Context,
  request: CreateElicitationRequest,
  signal: Signal,
): Promise<CreateElicitationResponse> {
  const { message, mode, url, requestedSchema } = request as typeof request & {
    url?: string;
    requestedSchema?: ElicitationSchema;
  };
  if (mode !== "form" && mode !== "url") return { action: "decline" };
  if (requestedSchema && Object.keys(requestedSchema.properties ?? {}).length > 0) {
    const { form } = await import("./panels/form.ts");
    const content = await context.panels.ask(form(message, requestedSchema), signal);
    return content ? { action: "accept", content } : { action: "cancel" };
  }
  const answers = [
    { label: url ? "Open it" : "Accept", value: "accept", shortcut: "y" },
    { label: "Decline", value: "decline", shortcut: "n" },
  ];
  const body = (width: number): string[] => [
    ...wrap(plain(message), width),
    ...(url ? fold(paint.accent(plain(url)), width) : []),
  ];
  const action = await ask(
    context,
    { title: url ? "Open this address?" : "Question", body, answers, escape: "cancel" },
    signal,
  );
  if (action === "accept" && url) await visit(context, url);
  return action === "accept" && !url ? { action, content: {} } : { action: action ?? "cancel" };
}
