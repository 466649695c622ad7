#include <bits/stdc++.h>
int main(int, char **argv)
{
	std::mt19937 random(1);
	const std::regex word("([a-f]+|[g-m]+|[n-z]+)+[0-9]");
	while (clock() < atoi(argv[1]) * CLOCKS_PER_SEC) {
		std::ostringstream out;
		for (int i = 0; i < 20000; i++)
			out << char('a' + random() % 26) << (i % 7 ? "" : "7 ");
		const std::string text = out.str();
		std::map<std::string, int> counts;
		for (std::sregex_iterator i(text.begin(), text.end(), word), end; i != end; ++i)
			counts[i->str()]++;
		std::vector<std::pair<std::string, int>> rows(counts.begin(), counts.end());
		std::stable_sort(rows.begin(), rows.end(), [](auto &a, auto &b) { return a.second > b.second; });
	}
}
