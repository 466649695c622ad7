/* Makes up a text, counts its words in a hash table and sorts them by count. It needs no C library. */
#include <stddef.h>
#include <stdint.h>

#define KEPT_APART __attribute__((noinline, noclone))

enum { TEXT_SIZE = 1 << 18, BUCKETS = 1 << 12, MOST_WORDS = TEXT_SIZE / 2, ROUNDS = 60 };

struct word {
	const char *letters;
	uint32_t length;
	uint32_t count;
	struct word *next;
};

static char text[TEXT_SIZE];
static struct word words[MOST_WORDS];
static size_t word_count;
static struct word *buckets[BUCKETS], *ranking[MOST_WORDS], *spare[MOST_WORDS];

static KEPT_APART void make_text(uint64_t seed)
{
	for (size_t at = 0; at < TEXT_SIZE; at++) {
		seed = seed * 6364136223846793005u + 1442695040888963407u;
		text[at] = seed >> 62 ? "etaoinsh"[seed >> 40 & 7] : ' ';
	}
}

static inline uint32_t hash(const char *letters, uint32_t length)
{
	uint32_t value = 2166136261u;
	for (uint32_t i = 0; i < length; i++)
		value = (value ^ (uint8_t)letters[i]) * 16777619u;
	return value;
}

static KEPT_APART struct word *find_word(struct word *word, const char *letters, uint32_t length)
{
	for (; word; word = word->next) {
		uint32_t same = 0;
		while (word->length == length && same < length && word->letters[same] == letters[same])
			same++;
		if (same == length)
			break;
	}
	return word;
}

static KEPT_APART void count_word(const char *letters, uint32_t length)
{
	struct word **bucket = &buckets[hash(letters, length) % BUCKETS];
	struct word *word = find_word(*bucket, letters, length);
	if (!word) {
		word = ranking[word_count] = &words[word_count];
		word_count++;
		*word = (struct word){ letters, length, 0, *bucket };
		*bucket = word;
	}
	word->count++;
}

static KEPT_APART void count_words(void)
{
	word_count = 0;
	for (size_t i = 0; i < BUCKETS; i++)
		buckets[i] = NULL;
	for (uint32_t at = 0, start = 0; at < TEXT_SIZE; at++) {
		if (text[at] != ' ')
			continue;
		if (at > start)
			count_word(text + start, at - start);
		start = at + 1;
	}
}

static KEPT_APART void rank_words(struct word **list, size_t count)
{
	if (count < 2)
		return;
	size_t half = count / 2;
	rank_words(list, half);
	rank_words(list + half, count - half);
	for (size_t at = 0, left = 0, right = half; at < count; at++) {
		int from_left = right == count || (left < half && list[left]->count >= list[right]->count);
		spare[at] = list[from_left ? left++ : right++];
	}
	for (size_t at = 0; at < count; at++)
		list[at] = spare[at];
}

int main(void)
{
	for (uint64_t round = 0; round < ROUNDS; round++) {
		make_text(round);
		count_words();
		rank_words(ranking, word_count);
	}
	return ranking[0]->count < ranking[1]->count;
}
