/* Graphs: their shape and their lifetime. One thread at a time may use a graph. A graph or node that is not alive, or a
 * node of another graph, gives hipErrorInvalidValue and changes nothing. */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* Make an empty graph (`flags` is 0), copy one, and destroy one with its nodes. Its executable graphs live on. */
hipError_t hipGraphCreate(hipGraph_t *graph, unsigned flags);
hipError_t hipGraphClone(hipGraph_t *clone, hipGraph_t original);
hipError_t hipGraphDestroy(hipGraph_t graph);

/* The node of a clone that was made from `original`. */
hipError_t hipGraphNodeFindInClone(hipGraphNode_t *node, hipGraphNode_t original, hipGraph_t clone);

/* Removes a node and its edges. */
hipError_t hipGraphDestroyNode(hipGraphNode_t node);

/* Add and remove the edges from[i] -> to[i]. hipErrorInvalidValue for one that is there already, or is not there. */
hipError_t hipGraphAddDependencies(hipGraph_t graph, const hipGraphNode_t *from, const hipGraphNode_t *to,
                                   size_t count);
hipError_t hipGraphRemoveDependencies(hipGraph_t graph, const hipGraphNode_t *from, const hipGraphNode_t *to,
                                      size_t count);

/*
 * List nodes or edges. With a NULL array they only count. Otherwise `count` is the room on entry and the number written
 * on return, and spare room is set to NULL.
 */
hipError_t hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t *nodes, size_t *count);
hipError_t hipGraphGetRootNodes(hipGraph_t graph, hipGraphNode_t *nodes, size_t *count);
hipError_t hipGraphGetEdges(hipGraph_t graph, hipGraphNode_t *from, hipGraphNode_t *to, size_t *count);
hipError_t hipGraphNodeGetDependencies(hipGraphNode_t node, hipGraphNode_t *nodes, size_t *count);
hipError_t hipGraphNodeGetDependentNodes(hipGraphNode_t node, hipGraphNode_t *nodes, size_t *count);

/* A node's kind. */
hipError_t hipGraphNodeGetType(hipGraphNode_t node, hipGraphNodeType *type);

/* Writes a graph as a Graphviz file. `flags` are hipGraphDebugDotFlags. hipErrorOperatingSystem if it cannot. */
hipError_t hipGraphDebugDotPrint(hipGraph_t graph, const char *path, unsigned flags);

/* Makes a counted object that calls destroy(pointer) when its last reference goes. `flags` is
 * hipUserObjectNoDestructorSync. */
hipError_t hipUserObjectCreate(hipUserObject_t *object, void *pointer, hipHostFn_t destroy, unsigned references,
                               unsigned flags);

/* Take and drop the caller's references. */
hipError_t hipUserObjectRetain(hipUserObject_t object, unsigned count LIBHIP_DEFAULT(1));
hipError_t hipUserObjectRelease(hipUserObject_t object, unsigned count LIBHIP_DEFAULT(1));

/* Take and drop a graph's references. hipGraphUserObjectMove takes them from the caller. */
hipError_t hipGraphRetainUserObject(hipGraph_t graph, hipUserObject_t object, unsigned count LIBHIP_DEFAULT(1),
                                    unsigned flags LIBHIP_DEFAULT(0));
hipError_t hipGraphReleaseUserObject(hipGraph_t graph, hipUserObject_t object, unsigned count LIBHIP_DEFAULT(1));

/*
 * The memory that allocation nodes hold on a device: read a statistic, reset a High one by setting it to 0, and free
 * what is unused.
 */
hipError_t hipDeviceGetGraphMemAttribute(int device, hipGraphMemAttributeType attribute, void *value);
hipError_t hipDeviceSetGraphMemAttribute(int device, hipGraphMemAttributeType attribute, void *value);
hipError_t hipDeviceGraphMemTrim(int device);

LIBHIP_END_DECLS
