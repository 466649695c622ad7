/* Passes text from any threads to one reader, which takes all that has gathered. A sender waits while much has. */
#pragma once

#include <pthread.h>

#include "base/ordered_text.h"

struct mailbox {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct out waiting;
	bool closed;
};

#define MAILBOX_EMPTY                                                                                                  \
	{                                                                                                              \
		PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER                                                    \
	}

/* Its context is the mailbox. SIFT_CANCELLED once that is closed. */
text_sink mailbox_send;
/* Replaces `text` with what has come, which may be nothing if `patience` nanoseconds pass. False at the end. */
bool mailbox_receive(struct mailbox *mailbox, uint64_t patience, struct out *text);
/* Either side may. What was sent before can still be received. */
void mailbox_close(struct mailbox *mailbox);
void mailbox_free(struct mailbox *mailbox);
