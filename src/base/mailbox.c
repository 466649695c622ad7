#include "base/mailbox.h"

enum { ENOUGH_WAITING = 1 << 20 };

enum sift_status mailbox_send(void *context, const struct out *text, struct sift_error *err)
{
	struct mailbox *mailbox = context;
	pthread_mutex_lock(&mailbox->lock);
	while (!mailbox->closed && mailbox->waiting.size >= ENOUGH_WAITING)
		pthread_cond_wait(&mailbox->changed, &mailbox->lock);
	enum sift_status status = SIFT_OK;
	if (mailbox->closed)
		status = fail(err, SIFT_CANCELLED, "the reader has stopped");
	else if (text->failure || !out_room(&mailbox->waiting, text->size))
		status = no_memory(err);
	else
		out_append(&mailbox->waiting, text);
	pthread_cond_broadcast(&mailbox->changed);
	pthread_mutex_unlock(&mailbox->lock);
	return status;
}

bool mailbox_receive(struct mailbox *mailbox, uint64_t patience, struct out *text)
{
	uint64_t end = read_clock(CLOCK_REALTIME) + patience;
	struct timespec deadline = { (time_t)(end / NS_PER_SECOND), (long)(end % NS_PER_SECOND) };
	text->size = 0;
	pthread_mutex_lock(&mailbox->lock);
	while (!mailbox->closed && !mailbox->waiting.size &&
	       pthread_cond_timedwait(&mailbox->changed, &mailbox->lock, &deadline) == 0)
		continue;
	SWAP(*text, mailbox->waiting);
	bool goes_on = text->size || !mailbox->closed;
	pthread_cond_broadcast(&mailbox->changed);
	pthread_mutex_unlock(&mailbox->lock);
	return goes_on;
}

void mailbox_close(struct mailbox *mailbox)
{
	pthread_mutex_lock(&mailbox->lock);
	mailbox->closed = true;
	pthread_cond_broadcast(&mailbox->changed);
	pthread_mutex_unlock(&mailbox->lock);
}

void mailbox_free(struct mailbox *mailbox)
{
	out_free(&mailbox->waiting);
}
