/* The files in page/, which the build joins into one text and cuts where the data goes. */
#pragma once

extern const char page_before_data[], page_after_data[];
