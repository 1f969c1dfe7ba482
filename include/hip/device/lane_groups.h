/*
 * The cooperative groups within a warp. A rank counts a group's lanes from the lowest, and bit N of a mask that a group
 * returns stands for rank N. Values come by reference because some lanes may not have set them: see LIBHIP_MAYBE_UNSET.
 */
#pragma once

#include "bits.h"
#include "grid_groups.h"
#include "warp_collectives.h"

namespace libhip
{
/* The lowest `count` lanes, of 1 to 64. */
LIBHIP_DEVICE uint64_t first_lanes(unsigned count)
{
    return ~uint64_t{0} >> (64 - count);
}

/* A tile that is no power of two, or wider than this GPU's warp, stops the kernel. */
LIBHIP_DEVICE void check_tile_size(unsigned size)
{
    if (size == 0 || (size & (size - 1)) != 0 || size > static_cast<unsigned>(warpSize))
        __builtin_trap();
}

/* The threads that a group really has. A thread_block_tile's size() is a constant, also for the block's short last
 * tile. */
LIBHIP_DEVICE unsigned member_count(const cooperative_groups::thread_group &group)
{
    return group.size();
}

/* What coalesced_group and the tiles share: a set of lanes, and its place among the parts of its parent. */
class LaneGroup : public cooperative_groups::thread_group
{
  public:
    LIBHIP_DEVICE LaneGroup(cooperative_groups::internal::group_type type, uint64_t lanes, unsigned part,
                            unsigned parts)
        : thread_group(type, lanes), part_(part), parts_(parts)
    {
    }
    static LIBHIP_DEVICE void sync()
    {
        __syncwarp();
    }
    LIBHIP_DEVICE unsigned thread_rank() const
    {
        return __popcll(lanes_ & __lanemask_lt());
    }
    LIBHIP_DEVICE unsigned num_threads() const
    {
        return __popcll(lanes_);
    }
    LIBHIP_DEVICE unsigned size() const
    {
        return num_threads();
    }
    LIBHIP_DEVICE unsigned meta_group_rank() const
    {
        return part_;
    }
    LIBHIP_DEVICE unsigned meta_group_size() const
    {
        return parts_;
    }
    LIBHIP_DEVICE int any(int predicate) const
    {
        return (__ballot(predicate) & lanes_) != 0;
    }
    LIBHIP_DEVICE int all(int predicate) const
    {
        return !any(!predicate);
    }

    /* Divides the group into runs of `size` ranks. The last may be shorter. */
    LIBHIP_DEVICE LaneGroup tile(unsigned size) const
    {
        check_tile_size(size);
        unsigned first = thread_rank() / size * size;
        unsigned end = first + size < num_threads() ? first + size : num_threads();
        uint64_t lanes = lanes_ & (~uint64_t{0} << lane_of(first)) & first_lanes(lane_of(end - 1) + 1);
        return {type_, lanes, first / size, (num_threads() + size - 1) / size};
    }
    /* The lanes of the group that are also among `peers`. */
    LIBHIP_DEVICE LaneGroup subset(uint64_t peers, unsigned part, unsigned parts) const
    {
        return {cooperative_groups::internal::cg_coalesced_group, lanes_ & peers, part, parts};
    }

  protected:
    LIBHIP_DEVICE int lane_of(unsigned rank) const
    {
        return __fns64(lanes_, 0, static_cast<int>(rank) + 1);
    }

  private:
    unsigned part_, parts_;
};

/* A block's threads fill its warps in the order of their ranks, so a tile of a block is a run of lanes. */
LIBHIP_DEVICE LaneGroup tile_of_block(unsigned size)
{
    check_tile_size(size);
    unsigned threads = cooperative_groups::thread_block::num_threads();
    unsigned part = cooperative_groups::thread_block::thread_rank() / size;
    unsigned left = threads - (part * size);
    uint64_t lanes = first_lanes(left < size ? left : size) << (__lane_id() & -size);
    return {cooperative_groups::internal::cg_tiled_group, lanes, part, (threads + size - 1) / size};
}
} // namespace libhip

namespace cooperative_groups
{
/* A tile whose size is known at run time only. */
class tiled_group : public libhip::LaneGroup
{
  public:
    LIBHIP_DEVICE explicit tiled_group(const LaneGroup &lanes) : LaneGroup(lanes)
    {
    }
};

/* Any set of a warp's lanes. */
class coalesced_group : public libhip::LaneGroup
{
  public:
    LIBHIP_DEVICE explicit coalesced_group(const LaneGroup &lanes) : LaneGroup(lanes)
    {
    }
    template <class T> LIBHIP_DEVICE libhip::Plain<T> shfl(const T &value, int rank) const
    {
        return __shfl(value, lane_of(static_cast<unsigned>(rank) % size()));
    }
    template <class T> LIBHIP_DEVICE libhip::Plain<T> shfl_up(const T &value, unsigned distance) const
    {
        return __shfl(value, lane_of(thread_rank() - (distance <= thread_rank() ? distance : 0)));
    }
    template <class T> LIBHIP_DEVICE libhip::Plain<T> shfl_down(const T &value, unsigned distance) const
    {
        return __shfl(value, lane_of(thread_rank() + (distance < size() - thread_rank() ? distance : 0)));
    }
    LIBHIP_DEVICE unsigned long long ballot(int predicate) const
    {
        return by_rank(__ballot(predicate));
    }
    template <class T> LIBHIP_DEVICE unsigned long long match_any(const T &value) const
    {
        return by_rank(__match_any(value));
    }
    template <class T> LIBHIP_DEVICE unsigned long long match_all(const T &value, int &all_same) const
    {
        return __match_all_sync(lanes_, value, &all_same) ? libhip::first_lanes(size()) : 0;
    }

  private:
    LIBHIP_DEVICE uint64_t by_rank(uint64_t lanes) const
    {
        uint64_t ranks = 0;
        for (lanes &= lanes_; lanes; lanes &= lanes - 1)
            ranks |= uint64_t{1} << __popcll(lanes_ & (lanes - 1) & ~lanes);
        return ranks;
    }
};

/* `Size` neighbouring threads of a block. A tile converts to the type that does not name its parent. */
template <unsigned Size, class Parent = void> class thread_block_tile;

template <unsigned Size> class thread_block_tile<Size, void> : public tiled_group
{
    static_assert(Size >= 1 && Size <= 64 && (Size & (Size - 1)) == 0, "a tile's size is a power of two up to 64");

  public:
    LIBHIP_DEVICE explicit thread_block_tile(const LaneGroup &lanes) : tiled_group(lanes)
    {
    }
    static LIBHIP_DEVICE unsigned thread_rank()
    {
        return __lane_id() % Size;
    }
    static LIBHIP_DEVICE constexpr unsigned num_threads()
    {
        return Size;
    }
    static LIBHIP_DEVICE constexpr unsigned size()
    {
        return Size;
    }
    static LIBHIP_DEVICE unsigned long long ballot(int predicate)
    {
        return by_rank(__ballot(predicate));
    }
    static LIBHIP_DEVICE int any(int predicate)
    {
        return ballot(predicate) != 0;
    }
    static LIBHIP_DEVICE int all(int predicate)
    {
        return ballot(!predicate) == 0;
    }
    template <class T> static LIBHIP_DEVICE libhip::Plain<T> shfl(const T &value, int rank)
    {
        return __shfl(value, rank, Size);
    }
    template <class T> static LIBHIP_DEVICE libhip::Plain<T> shfl_up(const T &value, unsigned distance)
    {
        return __shfl_up(value, distance, Size);
    }
    template <class T> static LIBHIP_DEVICE libhip::Plain<T> shfl_down(const T &value, unsigned distance)
    {
        return __shfl_down(value, distance, Size);
    }
    template <class T> static LIBHIP_DEVICE libhip::Plain<T> shfl_xor(const T &value, unsigned flipped)
    {
        return __shfl_xor(value, flipped, Size);
    }
    template <class T> static LIBHIP_DEVICE unsigned long long match_any(const T &value)
    {
        return by_rank(__match_any(value));
    }
    template <class T> LIBHIP_DEVICE unsigned long long match_all(const T &value, int &all_same) const
    {
        return by_rank(__match_all_sync(lanes_, value, &all_same));
    }

  private:
    static LIBHIP_DEVICE uint64_t by_rank(uint64_t lanes)
    {
        return (lanes >> (__lane_id() - thread_rank())) & libhip::first_lanes(Size);
    }
};

template <unsigned Size, class Parent> class thread_block_tile : public thread_block_tile<Size, void>
{
  public:
    LIBHIP_DEVICE explicit thread_block_tile(const libhip::LaneGroup &lanes) : thread_block_tile<Size, void>(lanes)
    {
    }
};

/* The lanes of this warp that are active here. */
LIBHIP_DEVICE coalesced_group coalesced_threads()
{
    return coalesced_group({internal::cg_coalesced_group, __activemask(), 0, 1});
}

LIBHIP_DEVICE thread_block_tile<1> this_thread()
{
    return thread_block_tile<1>(libhip::tile_of_block(1));
}

template <unsigned Size, class Parent, libhip::If<std::is_same<Parent, thread_block>::value> = 0>
LIBHIP_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent &)
{
    return thread_block_tile<Size, Parent>(libhip::tile_of_block(Size));
}

template <unsigned Size, unsigned ParentSize, class Grandparent>
LIBHIP_DEVICE thread_block_tile<Size, thread_block_tile<ParentSize, Grandparent>>
tiled_partition(const thread_block_tile<ParentSize, Grandparent> &parent)
{
    static_assert(Size <= ParentSize, "a tile cannot be larger than the tile that it is cut from");
    return thread_block_tile<Size, thread_block_tile<ParentSize, Grandparent>>(parent.tile(Size));
}

LIBHIP_DEVICE thread_group tiled_partition(const thread_group &parent, unsigned size)
{
    if (parent.lanes_ == 0)
        return libhip::tile_of_block(size);
    return libhip::LaneGroup(parent.type_, parent.lanes_, 0, 1).tile(size);
}

LIBHIP_DEVICE tiled_group tiled_partition(const tiled_group &parent, unsigned size)
{
    return tiled_group(parent.tile(size));
}

LIBHIP_DEVICE coalesced_group tiled_partition(const coalesced_group &parent, unsigned size)
{
    return coalesced_group(parent.tile(size));
}

/* The threads of `parent` that pass the same predicate as this one. */
LIBHIP_DEVICE coalesced_group binary_partition(const libhip::LaneGroup &parent, bool predicate)
{
    uint64_t holds = __ballot(predicate);
    return coalesced_group(parent.subset(predicate ? holds : ~holds, predicate, 2));
}
} // namespace cooperative_groups
