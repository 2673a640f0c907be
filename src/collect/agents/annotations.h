// The records of TINE_FAMILY_ANNOTATIONS, which <tine.h> and the ITT collector send.
//
// A payload is a 64-bit number, and for some types two texts that each end with a zero byte: a
// domain and a name. Names travel with every record, so none depends on another having arrived.
#ifndef TINE_COLLECT_AGENTS_ANNOTATIONS_H
#define TINE_COLLECT_AGENTS_ANNOTATIONS_H

#include <stdint.h>

// What the number is, and whether texts follow. Add to the end.
enum tine_annotation {
    TINE_ANNOTATION_TASK_BEGIN,       // Its depth; texts.
    TINE_ANNOTATION_TASK_END,         // Its depth.
    TINE_ANNOTATION_OVERLAPPED_BEGIN, // Its id in the domain; texts.
    TINE_ANNOTATION_OVERLAPPED_END,   // Likewise.
    TINE_ANNOTATION_EVENT_BEGIN,      // Texts. It is an instant unless its thread ends it.
    TINE_ANNOTATION_EVENT_END,        // Texts.
    TINE_ANNOTATION_INSTANT,          // Texts.
    TINE_ANNOTATION_FRAME_BEGIN,      // Its id in the domain; texts.
    TINE_ANNOTATION_FRAME_END,        // Likewise.
    TINE_ANNOTATION_FRAME,            // A whole one: when it began; texts.
    TINE_ANNOTATION_COUNTER_SET,      // A double; texts.
    TINE_ANNOTATION_COUNTER_ADD,      // Likewise.
    TINE_ANNOTATION_THREAD_NAME,      // Texts.
    TINE_ANNOTATION_LOCK_NAME,        // Its address; texts, with its type for a domain.
    TINE_ANNOTATION_LOCK_GONE,        // Its address, as for the next three.
    TINE_ANNOTATION_WAIT_BEGIN,
    TINE_ANNOTATION_WAIT_END,
    TINE_ANNOTATION_WAIT_CANCEL,
    // Generated code: its address; texts, with its file for a domain; its size in 32 bits; and
    // pairs of those, each the offset at which a line's code ends, and that line.
    TINE_ANNOTATION_CODE,

    // Added to a type: the payload starts with the time that holds in place of the record's.
    TINE_ANNOTATION_DATED = 0x80,
};

enum {
    TINE_LONGEST_ANNOTATION = 255, // Bytes of a text, but for generated code.
    TINE_DEEPEST_TASK = 256,
    // The listener's setting.
    TINE_ANNOTATE_WAITS = 1 << 0,
};

#endif
