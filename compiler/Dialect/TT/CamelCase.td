#ifndef TILEWRIGHT_CAMEL_CASE_TD
#define TILEWRIGHT_CAMEL_CASE_TD

// `bitwise_not` is `BitwiseNot` in C++.
class CamelCase<string name> {
  defvar letters = "abcdefghijklmnopqrstuvwxyz";
  string text = !foldl("_" # name, !range(26), spelt, i,
      !subst("_" # !substr(letters, i, 1), !toupper(!substr(letters, i, 1)), spelt));
}

#endif
