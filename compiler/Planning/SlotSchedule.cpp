// Evaluates an expression in as few DST slots as a simple order allows. SFPU
// functions overwrite their first operand, so one that is needed again is
// copied first; inputs are cheaper to fetch again than to keep.
#include "compiler/Planning/TileProgram.h"

namespace mlir::tt {
namespace {

using Node = TileProgram::Node;
using Step = TileProgram::Step;

class Scheduler {
public:
  Scheduler(const TileProgram &program, TileProgram::Pass &pass)
      : nodes(program.nodes), pass(pass), uses(nodes.size()),
        need(nodes.size(), 1), slots(nodes.size()) {
    // A pass that does not loop is the one that computes a staged node.
    computed = pass.loops ? nodes.size() : pass.node;
  }

  unsigned run() {
    unsigned root = pass.node;
    if (pass.reduces) {
      root = nodes[root].operands[0];
      allocate();
    }
    countUses(root);
    pass.resultSlot = evaluate(root);
    return busy.size();
  }

private:
  bool isInput(unsigned id) const {
    return nodes[id].kind != Node::Kind::Apply ||
           (nodes[id].staged && id != computed);
  }

  /// Also labels each node with the slots that it needs as a tree.
  void countUses(unsigned id) {
    if (uses[id]++ != 0) {
      return;
    }
    if (isInput(id)) {
      if (nodes[id].kind != Node::Kind::Fill) {
        pass.inputs.push_back(id);
      }
      return;
    }
    for (unsigned operand : nodes[id].operands) {
      countUses(operand);
    }
    for (auto [held, position] : llvm::enumerate(getOrder(id))) {
      need[id] = std::max<unsigned>(need[id],
                                    need[nodes[id].operands[position]] + held);
    }
  }

  /// The positions of a node's operands, neediest first.
  SmallVector<unsigned> getOrder(unsigned id) const {
    ArrayRef<unsigned> operands = nodes[id].operands;
    auto order = llvm::to_vector(llvm::seq<unsigned>(operands.size()));
    auto rank = [&](unsigned position) {
      unsigned operand = operands[position];
      return std::tuple(-int(need[operand]), isInput(operand), position);
    };
    llvm::sort(order,
               [&](unsigned a, unsigned b) { return rank(a) < rank(b); });
    return order;
  }

  unsigned allocate() {
    unsigned slot = llvm::find(busy, false) - busy.begin();
    busy.resize(std::max<size_t>(busy.size(), slot + 1));
    busy[slot] = true;
    return slot;
  }

  unsigned evaluate(unsigned id) {
    if (isInput(id)) {
      unsigned slot = allocate();
      pass.steps.push_back({Step::Kind::Fetch, id, {slot}});
      return slot;
    }
    if (slots[id]) {
      return *slots[id];
    }
    ArrayRef<unsigned> operands = nodes[id].operands;
    SmallVector<unsigned, 3> args(operands.size());
    for (unsigned position : getOrder(id)) {
      args[position] = evaluate(operands[position]);
    }
    SmallVector<unsigned> dying;
    for (auto [position, operand] : llvm::enumerate(operands)) {
      bool isLastUse = isInput(operand) || --uses[operand] == 0;
      bool repeats = llvm::is_contained(ArrayRef(args).take_front(position),
                                        args[position]);
      if (isLastUse && position != 0) {
        dying.push_back(args[position]);
      }
      // The first slot is overwritten, and all must be distinct.
      if ((position == 0 && !isLastUse) || repeats) {
        unsigned copy = allocate();
        pass.steps.push_back(
            {Step::Kind::Move, operand, {copy, args[position]}});
        args[position] = copy;
        if (position != 0) {
          dying.push_back(copy);
        }
      }
    }
    pass.steps.push_back({Step::Kind::Apply, id, args});
    for (unsigned slot : dying) {
      busy[slot] = false;
    }
    slots[id] = args[0];
    return args[0];
  }

  ArrayRef<Node> nodes;
  TileProgram::Pass &pass;
  unsigned computed;
  SmallVector<unsigned> uses;
  SmallVector<unsigned> need;
  SmallVector<std::optional<unsigned>> slots;
  SmallVector<bool> busy;
};

} // namespace

unsigned schedulePass(const TileProgram &program, TileProgram::Pass &pass) {
  return Scheduler(program, pass).run();
}

} // namespace mlir::tt
