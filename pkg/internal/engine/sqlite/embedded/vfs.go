package embedded

/*
#include <stddef.h>

// The driver links SQLite but does not export its header. This is sqlite3_vfs,
// version 3, whose layout is part of SQLite's stable interface.
typedef struct vfs {
	int version, file_size, max_path;
	struct vfs *next;
	const char *name;
	void *app_data;
	int (*open)(struct vfs *, const char *, void *, int, int *);
	int (*remove)(struct vfs *, const char *, int);
	void (*other_methods[14])(void);
} vfs;

extern vfs *sqlite3_vfs_find(const char *);
extern int sqlite3_vfs_register(vfs *, int);

enum { READONLY_ERROR = 8, OPEN_READONLY = 0x1, OPEN_READWRITE = 0x2, OPEN_CREATE = 0x4, OPEN_WAL = 0x80000 };

static vfs *base, observer;

static int open_log_read_only(vfs *self, const char *path, void *file, int flags, int *out_flags) {
	if (flags & OPEN_WAL) {
		flags = (flags & ~(OPEN_READWRITE | OPEN_CREATE)) | OPEN_READONLY;
	}
	return base->open(base, path, file, flags, out_flags);
}

static int refuse_to_remove(vfs *self, const char *path, int sync) { return READONLY_ERROR; }

static void register_observer(void) {
	base = sqlite3_vfs_find("unix-none");
	if (base != NULL && base->version == 3) {
		observer = *base;
		observer.name = "observer";
		observer.open = open_log_read_only;
		observer.remove = refuse_to_remove;
		sqlite3_vfs_register(&observer, 0);
	}
}
*/
import "C"

import "sync"

// observerOptions opens a file through a VFS that takes no lock and changes no
// file. In exclusive mode the engine keeps the log's index in its own memory.
var observerOptions = sync.OnceValue(func() string {
	C.register_observer()
	return "&vfs=observer&_locking_mode=EXCLUSIVE"
})
