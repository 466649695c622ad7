// The work of words.cc in short laps, for make-pt. It asks for no time, so that no code of the vdso runs.
#include <bits/stdc++.h>
#include <unistd.h>

static std::mt19937 generator(1);

[[gnu::noinline]] static size_t count_words(const std::regex &word)
{
	std::ostringstream out;
	for (int i = 0; i < 60; i++)
		out << char('a' + generator() % 26) << (i % 7 ? "" : "7 ");
	const std::string text = out.str();
	std::map<std::string, int> counts;
	for (std::sregex_iterator i(text.begin(), text.end(), word), end; i != end; ++i)
		counts[i->str()]++;
	std::vector<std::pair<std::string, int>> rows(counts.begin(), counts.end());
	std::stable_sort(rows.begin(), rows.end(), [](auto &a, auto &b) { return a.second > b.second; });
	return rows.size();
}

[[gnu::noinline]] static unsigned sort_numbers()
{
	std::vector<unsigned> numbers(300);
	std::generate(numbers.begin(), numbers.end(), std::ref(generator));
	std::sort(numbers.begin(), numbers.end());
	return numbers[0];
}

int main()
{
	const std::regex word("([a-f]+|[g-m]+|[n-z]+)+[0-9]");
	volatile size_t sum = 0;
	for (volatile int lap = 0; getppid() && lap < 5; lap = lap + 1)
		sum = sum + count_words(word) + sort_numbers();
}
