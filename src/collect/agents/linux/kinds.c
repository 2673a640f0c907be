#include "collect/agents/listener.h"

#define KINDS(ROW) ROW(annotations) ROW(heap) ROW(gpu)
#define DECLARE(id) extern const tine_agent_kind tine_agent_##id;
#define ADDRESS(id) &tine_agent_##id,
KINDS(DECLARE)
const tine_agent_kind *const tine_agent_kinds[] = {KINDS(ADDRESS) NULL};
