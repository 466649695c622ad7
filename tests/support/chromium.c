#include "support/chromium.h"

#include <stdio.h>
#include <sys/stat.h>
#include <yajl/yajl_tree.h>

#include "text/json.h"

static struct {
	struct child child;
	FILE *commands, *replies;
	const char *session; /* as a member of a command */
	const char *url;
	unsigned sent;
	bool loaded;
} chromium;

static const char *quoted(const char *text)
{
	AUTO(out_free) struct out out = { 0 };
	AUTO(json_free) struct json json = { 0 };
	assert_true(json_start(&json, &out));
	json_text(&json, NULL, text);
	return textf("%s", out_string(&out));
}

/* The string at a path of keys, or "". */
static const char *text_at(yajl_val value, const char *const *path)
{
	yajl_val found = yajl_tree_get(value, (const char **)path, yajl_t_string);
	return found ? textf("%s", found->u.string) : "";
}

/* Reads one message. If it is the reply to the last command, gives the string at `path`; else NULL. */
static const char *receive(const char *const *path)
{
	AUTO_FREE char *text = NULL;
	size_t capacity = 0;
	if (getdelim(&text, &capacity, '\0', chromium.replies) <= 0)
		fail_msg("Chromium has ended: %s", read_text(chromium.child.err_path));
	yajl_val message = yajl_tree_parse(text, NULL, 0);
	const char *method = text_at(message, STRINGS("method")), *result = text_at(message, path);
	bool failed = *text_at(message, STRINGS("error", "message")) ||
		      *text_at(message, STRINGS("result", "exceptionDetails", "text")) ||
		      same_text(method, "Runtime.exceptionThrown") ||
		      same_text(text_at(message, STRINGS("params", "entry", "level")), "error") ||
		      (same_text(method, "Network.requestWillBeSent") &&
		       !same_text(text_at(message, STRINGS("params", "request", "url")), chromium.url));
	yajl_tree_free(message);
	if (failed)
		fail_msg("Chromium says: %s", text);
	chromium.loaded |= same_text(method, "Page.loadEventFired");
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

static void start(void)
{
	const char *program = need_tool("chromium-headless-shell");
	const char *commands = temp_path("chromium-commands"), *replies = temp_path("chromium-replies");
	assert_int_equal(mkfifo(commands, 0600) | mkfifo(replies, 0600), 0);
	chromium.child = start_command((struct command){
		STRINGS("sh", "-c", textf("exec \"$@\" 3<'%s' 4>'%s'", commands, replies), "sh", program,
			"--remote-debugging-pipe", "--window-size=1200,800", "--disable-gpu", "--disable-quic",
			"--no-first-run", "--disable-background-networking", "--disable-component-update",
			"--disable-sync", textf("--user-data-dir=%s", temp_directory()),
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

void chromium_open(const char *path)
{
	if (SANITIZED)
		skip_because("sanitizer builds write the web page but do not open it");
	if (!chromium.commands)
		start();
	chromium.url = textf("file://%s", path);
	tell("Page.navigate", textf("\"url\":%s", quoted(chromium.url)));
	for (chromium.loaded = false; !chromium.loaded;)
		receive(STRINGS("result"));
}

int chromium_quit(void **state)
{
	(void)state;
	if (!chromium.commands)
		return 0;
	chromium.session = "";
	post("Browser.close", "");
	finish_command(chromium.child);
	fclose(TAKE(chromium.commands));
	fclose(TAKE(chromium.replies));
	return 0;
}

const char *chromium_value(const char *expression)
{
	const char *script = textf("new Promise(requestAnimationFrame).then(() => String(%s))", expression);
	return ask("Runtime.evaluate", textf("\"expression\":%s,\"awaitPromise\":true", quoted(script)),
		   STRINGS("result", "result", "value"));
}

const char *chromium_text(const char *selector)
{
	return chromium_value(textf("[...document.querySelectorAll(%s)].filter(element => element.checkVisibility())"
				    ".map(element => element.innerText.replace(/\\s+/g, ' ').trim() + '\\n').join('')",
				    quoted(selector)));
}

static const char *point_at(struct spot spot)
{
	return chromium_value(textf("(box => `\"x\":${box.x + %f * box.width},\"y\":${box.y + %f}`)"
				    "(document.querySelector(%s).getBoundingClientRect())",
				    spot.across, spot.down, quoted(spot.selector)));
}

static void use_mouse(const char *type, const char *point)
{
	tell("Input.dispatchMouseEvent", textf("\"type\":\"%s\",%s,\"button\":\"left\",\"clickCount\":1", type, point));
}

void chromium_click_at(struct spot spot)
{
	const char *point = point_at(spot);
	use_mouse("mousePressed", point);
	use_mouse("mouseReleased", point);
}

void chromium_drag(struct spot from, struct spot to)
{
	const char *end = point_at(to);
	use_mouse("mousePressed", point_at(from));
	use_mouse("mouseMoved", end);
	use_mouse("mouseReleased", end);
}

void chromium_press_keys(const char *const *keys)
{
	for (; *keys; keys++) {
		tell("Input.dispatchKeyEvent", textf("\"type\":\"keyDown\",\"key\":%s", quoted(*keys)));
		tell("Input.dispatchKeyEvent", textf("\"type\":\"keyUp\",\"key\":%s", quoted(*keys)));
	}
}

void chromium_type(const char *text)
{
	tell("Input.insertText", textf("\"text\":%s", quoted(text)));
}
