/* Firefox, through its Marionette protocol on a local port that it chooses. A message is a length, ':' and JSON. */
#include <netinet/in.h>
#include <stdio.h>
#include <sys/socket.h>

#include "support/browser_driver.h"

enum { TRIES = 6000, PAUSE = 20000 };

/* It asks nothing of the network, and could not look up a name if it tried. */
static const char *const preferences[] = {
	"\"marionette.port\", 0",
	"\"network.dns.disabled\", true",
	"\"network.trr.mode\", 5",
	"\"network.proxy.type\", 0",
	"\"network.captive-portal-service.enabled\", false",
	"\"network.connectivity-service.enabled\", false",
	"\"services.settings.server\", \"data:,#remote-settings-dummy/v1\"",
	"\"app.update.disabledForTesting\", true",
	"\"app.normandy.enabled\", false",
	"\"extensions.update.enabled\", false",
	"\"extensions.getAddons.cache.enabled\", false",
	"\"extensions.systemAddon.update.enabled\", false",
	"\"media.gmp-manager.updateEnabled\", false",
	"\"datareporting.policy.dataSubmissionEnabled\", false",
	"\"datareporting.healthreport.uploadEnabled\", false",
	"\"datareporting.usage.uploadEnabled\", false",
	"\"toolkit.telemetry.unified\", false",
	"\"browser.safebrowsing.update.enabled\", false",
	"\"browser.region.network.url\", \"\"",
	"\"browser.newtabpage.enabled\", false",
	"\"browser.newtab.preload\", false",
	"\"browser.startup.page\", 0",
	"\"dom.push.connection.enabled\", false",
	"\"dom.ipc.processPrelaunch.enabled\", false",
	"\"general.smoothScroll\", false",
};

static struct {
	struct child child;
	int socket;
	FILE *replies;
	unsigned sent;
} firefox;

static const char *receive(void)
{
	AUTO_FREE char *length = NULL;
	size_t capacity = 0;
	if (getdelim(&length, &capacity, ':', firefox.replies) <= 0)
		fail_msg("Firefox has ended: %s", read_text(firefox.child.err_path));
	size_t size = strtoul(length, NULL, 10);
	AUTO_FREE char *text = calloc(size + 1, 1);
	assert_true(text && fread(text, 1, size, firefox.replies) == size);
	return textf("%s", text);
}

/* A reply is [1, id, error, result]. Gives the result's "value", if that is a string, or NULL if a
 * script was cut short because its document went away. */
static const char *ask(const char *command, const char *parameters)
{
	const char *message = textf("[0,%u,\"%s\",{%s}]", ++firefox.sent, command, parameters);
	assert_true(dprintf(firefox.socket, "%zu:%s", strlen(message), message) > 0);
	const char *text = receive();
	yajl_val reply = yajl_tree_parse(text, NULL, 0);
	bool good = YAJL_IS_ARRAY(reply) && reply->u.array.len == 4 && YAJL_IS_NULL(reply->u.array.values[2]);
	const char *value = good ? json_text_at(reply->u.array.values[3], STRINGS("value")) : NULL;
	yajl_tree_free(reply);
	if (!good && !strstr(text, "Document was unloaded"))
		fail_msg("Firefox says: %s", text);
	return value;
}

static uint16_t wait_for_port(const char *profile)
{
	const char *path = textf("%s/MarionetteActivePort", profile);
	for (int i = 0; i < TRIES; i++) {
		if (access(path, R_OK) == 0 && *read_text(path))
			return (uint16_t)strtoul(read_text(path), NULL, 10);
		usleep(PAUSE);
	}
	fail_msg("Firefox has not started: %s", read_text(firefox.child.err_path));
	return 0;
}

static void start(const char *program)
{
	const char *profile = temp_directory(), *settings = "";
	for (size_t i = 0; i < COUNT_OF(preferences); i++)
		settings = textf("%suser_pref(%s);\n", settings, preferences[i]);
	write_text(textf("%s/user.js", profile), settings);
	/* It ends with this program, however that ends. The first variable lets the settings' server be changed. */
	firefox.child = start_command(
		(struct command){ STRINGS("setpriv", "--pdeathsig", "KILL", program, "--headless", "--marionette",
					  "--no-remote", "--profile", profile),
				  STRINGS("MOZ_REMOTE_SETTINGS_DEVTOOLS=1", "MOZ_CRASHREPORTER_DISABLE=1") });
	struct sockaddr_in address = { AF_INET, htons(wait_for_port(profile)), { htonl(INADDR_LOOPBACK) } };
	firefox.socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	assert_int_equal(connect(firefox.socket, (struct sockaddr *)&address, sizeof address), 0);
	assert_non_null(firefox.replies = fdopen(firefox.socket, "r"));
	assert_contains(receive(), "marionetteProtocol");
	ask("WebDriver:NewSession", "");
}

static void quit(void)
{
	ask("Marionette:Quit", "\"flags\":[\"eForceQuit\"]");
	fclose(firefox.replies);
	finish_command(firefox.child);
}

/* Marionette tells of no exceptions, so the page keeps its last one for the next question. */
static const char *evaluate(const char *promise)
{
	const char *script =
		textf("if (!document.documentElement) return null;"
		      "const { dataset } = document.documentElement;"
		      "if (dataset.exception) throw new Error(dataset.exception);"
		      "window.onerror = (text, url, line) => void (dataset.exception = `${line}: ${text}`);"
		      "return %s;",
		      promise);
	const char *value = NULL;
	while (!value)
		value = ask("WebDriver:ExecuteScript", textf("\"script\":%s,\"args\":[]", json_quoted(script)));
	return value;
}

static void load(const char *url)
{
	ask("WebDriver:Navigate", textf("\"url\":%s", json_quoted(url)));
	/* It sometimes answers before the new document is there. */
	const char *arrived =
		textf("String(document.readyState === 'complete' && location.pathname === new URL(%s).pathname)",
		      json_quoted(url));
	for (int tries = 0; !same_text(evaluate(arrived), "true"); tries++) {
		assert_true(tries < TRIES);
		usleep(PAUSE);
	}
}

static void go(int steps)
{
	ask(steps < 0 ? "WebDriver:Back" : steps > 0 ? "WebDriver:Forward" : "WebDriver:Refresh", "");
}

static void resize(int width, int height)
{
	const char *size = evaluate(
		textf("`\"width\":${outerWidth - innerWidth + %d},\"height\":${outerHeight - innerHeight + %d}`", width,
		      height));
	ask("WebDriver:SetWindowRect", size);
}

static const char *screenshot(void)
{
	return ask("WebDriver:TakeScreenshot", "\"full\":false");
}

static void perform(const char *device, const char *actions)
{
	ask("WebDriver:PerformActions",
	    textf("\"actions\":[{\"type\":\"%s\",\"id\":\"%s\",\"actions\":[%s]}]", device, device, actions));
}

static const char *move_to(struct point point)
{
	return textf("{\"type\":\"pointerMove\",\"x\":%d,\"y\":%d}", point.x, point.y);
}

static void drag(struct point from, struct point to)
{
	perform("pointer", textf("%s,{\"type\":\"pointerDown\",\"button\":0},%s,{\"type\":\"pointerUp\",\"button\":0}",
				 move_to(from), move_to(to)));
	/* Else two clicks in one place would be a double click. */
	ask("WebDriver:ReleaseActions", "");
}

/* `inside` is empty, or actions and a comma. */
static const char *holding(const char *key, const char *inside)
{
	return textf("{\"type\":\"keyDown\",\"value\":%s},%s{\"type\":\"keyUp\",\"value\":%s}", json_quoted(key),
		     inside, json_quoted(key));
}

static void press(struct key key, bool shift)
{
	const char *actions = holding(key.webdriver, "");
	perform("key", shift ? holding("\uE008", textf("%s,", actions)) : actions);
}

static void type(const char *text)
{
	evaluate(textf("document.execCommand('insertText', false, %s)", json_quoted(text)));
}

const struct browser_driver firefox_driver = {
	"firefox", "firefox-esr", start, quit, load, go, resize, evaluate, screenshot, drag, press, type,
};
