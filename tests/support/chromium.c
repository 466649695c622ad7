/* Chromium, through its DevTools protocol over pipes. */
#include <stdio.h>
#include <sys/stat.h>

#include "support/browser_driver.h"

static struct {
	struct child child;
	FILE *commands, *replies;
	const char *session; /* as a member of a command */
	unsigned sent;
	bool arrived;
} chromium;

/* Reads one message. If it is the reply to the last command, gives the string at `path`; else NULL. */
static const char *receive(const char *const *path)
{
	AUTO_FREE char *text = NULL;
	size_t capacity = 0;
	if (getdelim(&text, &capacity, '\0', chromium.replies) <= 0)
		fail_msg("Chromium has ended: %s", read_text(chromium.child.err_path));
	yajl_val message = yajl_tree_parse(text, NULL, 0);
	const char *method = json_text_at(message, STRINGS("method")), *result = json_text_at(message, path);
	bool failed = *json_text_at(message, STRINGS("error", "message")) ||
		      *json_text_at(message, STRINGS("result", "exceptionDetails", "text")) ||
		      same_text(method, "Runtime.exceptionThrown") ||
		      same_text(json_text_at(message, STRINGS("params", "entry", "level")), "error") ||
		      (same_text(method, "Network.requestWillBeSent") &&
		       !same_text(json_text_at(message, STRINGS("params", "type")), "Document"));
	chromium.arrived |= same_text(method, "Page.loadEventFired") ||
			    same_text(method, "Page.navigatedWithinDocument") ||
			    same_text(json_text_at(message, STRINGS("params", "type")), "BackForwardCacheRestore");
	yajl_tree_free(message);
	if (failed)
		fail_msg("Chromium says: %s", text);
	return starts_with(text, textf("{\"id\":%u,", chromium.sent)) ? result : NULL;
}

static void post(const char *method, const char *parameters)
{
	fprintf(chromium.commands, "{\"id\":%u,%s\"method\":\"%s\",\"params\":{%s}}%c", ++chromium.sent,
		chromium.session, method, parameters, '\0');
	assert_int_equal(fflush(chromium.commands), 0);
}

static const char *ask(const char *method, const char *parameters, const char *const *path)
{
	const char *result = NULL;
	for (post(method, parameters); !result;)
		result = receive(path);
	return result;
}

static void tell(const char *method, const char *parameters)
{
	ask(method, parameters, STRINGS("result"));
}

static void start(const char *program)
{
	const char *commands = temp_path("chromium-commands"), *replies = temp_path("chromium-replies");
	assert_int_equal(mkfifo(commands, 0600) | mkfifo(replies, 0600), 0);
	chromium.child = start_command((struct command){
		STRINGS("sh", "-c", textf("exec \"$@\" 3<'%s' 4>'%s'", commands, replies), "sh", program,
			"--remote-debugging-pipe", "--disable-gpu", "--disable-quic", "--no-first-run",
			"--disable-background-networking", "--disable-component-update", "--disable-sync",
			textf("--user-data-dir=%s", temp_directory()),
			/* Its sandbox does not start as root. */
			geteuid() == 0 ? "--no-sandbox" : NULL) });
	chromium.commands = fopen(commands, "we");
	chromium.replies = fopen(replies, "re");
	assert_true(chromium.commands && chromium.replies);
	chromium.session = "";
	const char *target = ask("Target.createTarget", "\"url\":\"about:blank\"", STRINGS("result", "targetId"));
	const char *session = ask("Target.attachToTarget", textf("\"targetId\":\"%s\",\"flatten\":true", target),
				  STRINGS("result", "sessionId"));
	chromium.session = textf("\"sessionId\":\"%s\",", session);
	for (const char *const *domain = STRINGS("Page", "Runtime", "Log", "Network"); *domain; domain++)
		tell(textf("%s.enable", *domain), "");
}

static void quit(void)
{
	chromium.session = "";
	post("Browser.close", "");
	finish_command(chromium.child);
	fclose(chromium.commands);
	fclose(chromium.replies);
}

static void travel(const char *method, const char *parameters)
{
	chromium.arrived = false;
	for (tell(method, parameters); !chromium.arrived;)
		receive(STRINGS("result"));
}

static const char *evaluate(const char *promise)
{
	return ask("Runtime.evaluate", textf("\"expression\":%s,\"awaitPromise\":true", json_quoted(promise)),
		   STRINGS("result", "result", "value"));
}

static void load(const char *url)
{
	travel("Page.navigate", textf("\"url\":%s", json_quoted(url)));
}

static void go(int steps)
{
	/* The page's own changes of its address are reported as arrivals too, so those come first. */
	evaluate("0");
	travel("Runtime.evaluate", textf("\"expression\":\"setTimeout(() => history.go(%d))\"", steps));
}

static void resize(int width, int height)
{
	tell("Emulation.setDeviceMetricsOverride",
	     textf("\"width\":%d,\"height\":%d,\"deviceScaleFactor\":1,\"mobile\":false", width, height));
}

static const char *screenshot(void)
{
	return ask("Page.captureScreenshot", "", STRINGS("result", "data"));
}

static void use_mouse(const char *type, struct point point)
{
	tell("Input.dispatchMouseEvent",
	     textf("\"type\":\"%s\",\"x\":%d,\"y\":%d,\"button\":\"left\",\"clickCount\":1", type, point.x, point.y));
}

static void drag(struct point from, struct point to)
{
	use_mouse("mousePressed", from);
	if (from.x != to.x || from.y != to.y)
		use_mouse("mouseMoved", to);
	use_mouse("mouseReleased", to);
}

static void press(struct key key, bool shift)
{
	enum { SHIFT = 8 };
	const char *text = !key.code ? key.name : same_text(key.name, "Enter") ? "\r" : "";
	const char *facts = textf("\"key\":%s,\"windowsVirtualKeyCode\":%d,\"modifiers\":%d", json_quoted(key.name),
				  key.code, shift ? SHIFT : 0);
	tell("Input.dispatchKeyEvent", textf("\"type\":\"keyDown\",%s,\"text\":%s", facts, json_quoted(text)));
	tell("Input.dispatchKeyEvent", textf("\"type\":\"keyUp\",%s", facts));
}

static void type(const char *text)
{
	tell("Input.insertText", textf("\"text\":%s", json_quoted(text)));
}

const struct browser_driver chromium_driver = {
	"chromium", "chromium-headless-shell", start, quit, load, go, resize, evaluate, screenshot, drag, press, type,
};
