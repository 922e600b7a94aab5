/* What each object tells the link about pointer members, for --info. Only the whole program says
 * whether device code uses a member, and an object may have been compiled without --info. So every
 * unit leaves notes in a section that is never loaded: lines of a letter and fields, parted by
 * tabs. Keys are those of analysis/flow.h. */
#ifndef ROOTBALL_COMPILER_MEMBER_NOTES_H
#define ROOTBALL_COMPILER_MEMBER_NOTES_H

#define MEMBER_NOTES_SECTION ".rootball.members"

enum member_note {
    NOTE_SETTLED = 'S',  /* key, verdict: a member whose treatment does not depend on its use */
    NOTE_INFERRED = 'I', /* key, verdict: a member that has this verdict if it is used */
    NOTE_USED = 'U',     /* key, reason */
    NOTE_USED_IF = 'F'   /* key, reason, the key whose use brings that about */
};

#endif
