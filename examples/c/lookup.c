/* Prints the best configuration of a kernel. Usage: example_lookup transpose 8192x8192 [GPU] */
#include <stdio.h>
#include <warptune/lookup.h>

static void print_answer(const warptune_answer* answer) {
  static const char* const matches[] = {"default", "similar_gpu", "nearest_size", "exact"};
  printf("match: %s\n", matches[warptune_answer_match(answer)]);
  for (size_t i = 0; i < warptune_answer_parameter_count(answer); ++i) {
    const char* name = warptune_answer_parameter_name(answer, i);
    const char* value = "";
    warptune_answer_text(answer, name, &value);
    printf("%s = %s\n", name, value);
  }
  const warptune_geometry* launch = warptune_answer_launch(answer, 0);
  if (launch != NULL) {
    printf("grid %u x %u, block %u x %u\n", launch->grid[0], launch->grid[1], launch->block[0],
           launch->block[1]);
  }
}

int main(int argc, char** argv) {
  if (argc != 3 && argc != 4) {
    fprintf(stderr, "usage: %s KERNEL SIZE [GPU]\n", argv[0]);
    return 2;
  }
  warptune_request request = WARPTUNE_REQUEST(argv[1], argv[2]);
  request.gpu = argv[3]; /* Null means the current GPU. */

  warptune_db* db = NULL;
  warptune_answer* answer = NULL;
  const int failed = warptune_open(NULL, &db) || warptune_lookup(db, &request, &answer);
  if (failed) {
    fprintf(stderr, "%s\n", warptune_last_error());
  } else {
    print_answer(answer);
  }
  warptune_answer_free(answer);
  warptune_close(db);
  return failed;
}
