#include "support/browser.h"

#include "support/browser_driver.h"
#include "text/json.h"

enum { USUAL_WIDTH = 1200, USUAL_HEIGHT = 800 };

static struct {
	const struct browser_driver *driver;
	bool started;
	int width, height;
} browser;

const char *json_quoted(const char *text)
{
	AUTO(out_free) struct out out = { 0 };
	AUTO(json_free) struct json json = { 0 };
	assert_true(json_start(&json, &out));
	json_text(&json, NULL, text);
	return textf("%s", out_string(&out));
}

const char *json_text_at(yajl_val value, const char *const *path)
{
	yajl_val found = yajl_tree_get(value, (const char **)path, yajl_t_string);
	return found ? textf("%s", found->u.string) : "";
}

static int quit(void **state)
{
	(void)state;
	if (browser.started)
		browser.driver->quit();
	browser.started = false;
	browser.width = 0;
	return 0;
}

int browser_run(const struct CMUnitTest *tests, size_t count, CMFixtureFunction setup)
{
	const struct browser_driver *drivers[] = { &chromium_driver, &firefox_driver };
	const char *only = getenv("BROWSER_UNDER_TEST") ?: SANITIZED ? drivers[0]->name : NULL;
	int failures = 0;
	for (size_t i = 0; i < COUNT_OF(drivers); i++) {
		browser.driver = drivers[i];
		if (only && !same_text(only, drivers[i]->name))
			continue;
		print_message("In %s:\n", drivers[i]->name);
		failures += _cmocka_run_group_tests(drivers[i]->name, tests, count, setup, quit);
	}
	return failures;
}

void browser_resize(int width, int height)
{
	if (width != browser.width || height != browser.height)
		browser.driver->resize(browser.width = width, browser.height = height);
}

void browser_open(const char *path)
{
	if (!browser.started)
		browser.driver->start(need_tool(browser.driver->program));
	browser.started = true;
	/* Else a change of the fragment alone would keep the document. */
	const char *url = textf("file://%s", path), *last = browser.driver->evaluate("Promise.resolve(location.href)");
	if (!strncmp(last, url, strcspn(url, "#")))
		browser.driver->load("about:blank");
	browser_resize(USUAL_WIDTH, USUAL_HEIGHT);
	browser.driver->load(url);
}

const char *browser_address(void)
{
	return browser.driver->evaluate(
		"new Promise(done => setTimeout(done, 110)).then(() => location.pathname + location.hash)");
}

void browser_reload(void)
{
	browser_address();
	browser.driver->go(0);
}

void browser_back(void)
{
	browser.driver->go(-1);
}

void browser_forward(void)
{
	browser.driver->go(1);
}

void browser_screenshot(const char *path)
{
	browser_value("0");
	const char *encoded = write_text(temp_path("screenshot"), browser.driver->screenshot());
	output_of((struct command){ STRINGS("base64", "-d", encoded), .output = path });
}

const char *browser_value(const char *expression)
{
	return browser.driver->evaluate(
		textf("new Promise(done => requestAnimationFrame(done)).then(() => String(%s))", expression));
}

const char *browser_text(const char *selector)
{
	return browser_value(textf("[...document.querySelectorAll(%s)].filter(element => element.checkVisibility())"
				   ".map(element => element.innerText.replace(/\\s+/g, ' ').trim() + '\\n').join('')",
				   json_quoted(selector)));
}

static struct point point_at(struct spot spot)
{
	char *rest;
	const char *text =
		browser_value(textf("(box => `${Math.round(box.x + %f * box.width)} ${Math.round(box.y + %f)}`)"
				    "(document.querySelector(%s).getBoundingClientRect())",
				    spot.across, spot.down, json_quoted(spot.selector)));
	int x = (int)strtol(text, &rest, 10);
	return (struct point){ x, (int)strtol(rest, NULL, 10) };
}

void browser_click_at(struct spot spot)
{
	struct point point = point_at(spot);
	browser.driver->drag(point, point);
}

void browser_drag(struct spot from, struct spot to)
{
	browser.driver->drag(point_at(from), point_at(to));
}

static struct key key_named(const char *name)
{
	static const struct key keys[] = {
		{ "Backspace", 8, "\uE003" }, { "Tab", 9, "\uE004" },	      { "Enter", 13, "\uE006" },
		{ "Escape", 27, "\uE00C" },   { "PageUp", 33, "\uE00E" },     { "PageDown", 34, "\uE00F" },
		{ "End", 35, "\uE010" },      { "Home", 36, "\uE011" },	      { "ArrowLeft", 37, "\uE012" },
		{ "ArrowUp", 38, "\uE013" },  { "ArrowRight", 39, "\uE014" }, { "ArrowDown", 40, "\uE015" },
	};
	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (same_text(keys[i].name, name))
			return keys[i];
	return (struct key){ name, 0, name };
}

void browser_press_keys(const char *const *keys)
{
	for (; *keys; keys++) {
		bool shift = starts_with(*keys, "Shift+");
		browser.driver->press(key_named(*keys + (shift ? strlen("Shift+") : 0)), shift);
	}
}

void browser_type(const char *text)
{
	browser.driver->type(text);
}

void browser_choose(const char *selector, const char *option)
{
	browser_value(textf("(list => ([...list.options].find(option => option.text === %s).selected = true, "
			    "list.dispatchEvent(new Event('change'))))(document.querySelector(%s))",
			    json_quoted(option), json_quoted(selector)));
}

const char *export_page_with(const char *const *flags)
{
	const char *page = textf("%s/page.html", temp_directory());
	const char *argv[24] = { PERFSIFT_PROGRAM, "export", "-o", page };
	for (size_t count = 4; *flags; count++)
		argv[count] = *flags++;
	output_of((struct command){ argv });
	return page;
}
